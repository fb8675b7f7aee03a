from perc_cli.resolve_summary import describe_result


def test_uncertain_merges_and_possible_misses_are_counted_separately():
    entities = dict(zip("abcdefg", "aaaddfg", strict=True))
    confidences = dict(zip("abcdefg", [1.0, 0.6, 0.7, 0.95, 0.95, 0.8, 1.0], strict=True))
    assert list(describe_result(entities, confidences))[:2] == [
        "7 records, 4 entities. Merged entities: 2, of which 1 uncertain (confidence below 0.9).",
        "1 unmerged record may have a duplicate.",
    ]
    assert len(list(describe_result(entities, dict.fromkeys(entities, 1.0)))) == 1
