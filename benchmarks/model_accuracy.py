"""F1 after a simulated language model's answers, then after simulated people's. No real model is called.

python -m benchmarks.model_accuracy DIRECTORY [--link] [--model-answers 3000] [--people 300]
python -m benchmarks.model_accuracy DIRECTORY --images --model-answers 0 --crowd good --people 100 1000

DIRECTORY holds records.csv and truth.csv. With --images, the column `image` names files in it.
"""

import argparse
import random
import re
from bisect import bisect
from pathlib import Path

from benchmarks.datasets import load_dataset
from benchmarks.steward import buy_answers
from perc import Resolver
from perc.images import embed_images
from perc.llm import MODEL_WORKER, compute_batch_size
from perc.metrics import pairwise
from perc.simulation.oracles import SimulatedOracle
from service.settings import get_cache_directory

# GPT-4o-mini's rates on Abt-Buy. Its false positives rise with the trigram Jaccard similarity of the titles.
FALSE_NEGATIVE_RATE = 0.097
SIMILARITY_BOUNDS, FALSE_POSITIVE_RATES = (0.35, 0.5, 0.65), (0, 0.08, 0.14, 0.5)
TITLE_LENGTH = 200


class SimulatedModel:
    def __init__(self, records, truth, seed):
        self.records, self.truth, self.seed = {record["id"]: record for record in records}, truth, seed

    def answer_pair(self, left, right):
        is_match = self.truth[left] == self.truth[right]
        left_trigrams, right_trigrams = map(self.build_trigrams, (left, right))
        similarity = len(left_trigrams & right_trigrams) / (len(left_trigrams | right_trigrams) or 1)
        false_positive_rate = FALSE_POSITIVE_RATES[bisect(SIMILARITY_BOUNDS, similarity)]
        draw = random.Random(repr((self.seed, *sorted((left, right))))).random()
        return draw >= FALSE_NEGATIVE_RATE if is_match else draw < false_positive_rate

    def build_trigrams(self, record_id):
        cells = [cell for column, cell in self.records[record_id].items() if column not in ("id", "source")]
        title = re.sub(r"\W+", " ", " ".join(cells)).casefold()[:TITLE_LENGTH]
        return set(zip(title, title[1:], title[2:], strict=False))


def ask_model(resolver, model, max_answers):
    answer_count = 0
    while pairs := resolver.ask(
        min(compute_batch_size(answer_count), max_answers - answer_count), model=MODEL_WORKER
    ):
        for pair in pairs:
            resolver.tell(*pair, worker=MODEL_WORKER, same=model.answer_pair(*pair))
        answer_count += len(pairs)
    return answer_count


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("directory", type=Path)
    parser.add_argument("--link", action="store_true", help="match only across the column `source`")
    parser.add_argument("--images", action="store_true")
    parser.add_argument("--model-answers", type=int, default=3000)
    parser.add_argument("--people", type=int, nargs="*", default=[300], help="answer counts to report at")
    parser.add_argument("--crowd", default="team")
    parser.add_argument("--seed", type=int, default=0)
    args = parser.parse_args()
    dataset = load_dataset(args.directory)
    records, truth = dataset.records, dataset.truth
    embeddings = {}
    if args.images:
        paths = [args.directory / record["image"] for record in records]
        embeddings["image"] = embed_images(paths, cache_directory=get_cache_directory())
    source = "source" if args.link else None
    resolver = Resolver(records, source=source, models=[MODEL_WORKER], embeddings=embeddings, seed=args.seed)

    def print_f1(label):
        print(
            f"{label}: F1 {pairwise(resolver.labels(), [truth[id] for id in resolver.ids]).f1:.3f}",
            flush=True,
        )

    print_f1("no answers")
    if args.model_answers:
        model = SimulatedModel(records, truth, args.seed)
        print_f1(f"{ask_model(resolver, model, args.model_answers)} model answers")
    oracle, answer_count = SimulatedOracle(args.crowd, truth, args.seed), 0
    for checkpoint in args.people:
        answer_count += buy_answers(resolver, oracle, checkpoint - answer_count)
        print_f1(f"{answer_count} answers from people")


if __name__ == "__main__":
    main()
