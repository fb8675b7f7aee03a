from operator import mul, truediv

import pytest

from perc.model.executor import LocalExecutor, Progress, TaskRunner, split_range


@pytest.mark.parametrize("thread_count", [1, 3])
def test_results_are_in_chunk_order(thread_count):
    assert list(LocalExecutor(thread_count).map(mul, 2, range(50))) == list(range(0, 100, 2))


def test_error_in_a_chunk_reaches_the_caller():
    with pytest.raises(ZeroDivisionError):
        list(LocalExecutor(2).map(truediv, 1, [1, 0, 2]))


def test_narrowed_runner_reports_fractions_of_the_whole_job():
    reports = []
    runner = TaskRunner(report_progress=reports.append).narrow(0.5, 1, "Scoring").narrow(0, 0.5)
    assert list(runner.map(mul, 2, [1, 2])) == [2, 4]
    assert reports == [Progress("Scoring", 0.625), Progress("Scoring", 0.75)]


def test_split_range_covers_the_range_within_the_limit():
    assert split_range(10, 4) == [slice(0, 3), slice(3, 6), slice(6, 10)]
    assert split_range(0, 4) == [slice(0, 0)]
