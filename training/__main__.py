"""Retrains the matcher's prior, and by default overwrites perc/auto/scoring/prior.npz.

    python -m training [--tables N] [--from-scratch] [--output PATH]

The first network and the ensemble are trained in turn, each on what the matcher computes by then.
Use --from-scratch after adding or removing a feature, when the shipped weights no longer fit.
"""

import argparse
from functools import partial
from multiprocessing import Pool
from pathlib import Path

import numpy as np

from perc.auto.scoring.network import PRIOR_PATH, Prior, load_prior
from training.examples import Examples, sample_examples
from training.optimisation import fit_network

BOOTSTRAP_TABLE_COUNT = 300
ENSEMBLE_SIZE = 3


def collect_examples(prior: Prior, first_seed: int, table_count: int) -> list[Examples]:
    with Pool() as pool:
        seeds = range(first_seed, first_seed + table_count)
        return [
            part for parts in pool.imap(partial(sample_examples, prior=prior), seeds, 8) for part in parts
        ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--tables", type=int, default=2400, help="generated for each stage")
    parser.add_argument("--from-scratch", action="store_true")
    parser.add_argument("--output", type=Path, default=PRIOR_PATH)
    arguments = parser.parse_args()

    if arguments.from_scratch:
        first = fit_network(collect_examples(Prior({}, []), 0, BOOTSTRAP_TABLE_COUNT), is_second=False)
    else:
        first = load_prior().first
    first = fit_network(collect_examples(Prior(first, []), 100_000, arguments.tables), is_second=False)
    examples = collect_examples(Prior(first, []), 200_000, arguments.tables)
    ensemble = [fit_network(examples, is_second=True, seed=seed) for seed in range(ENSEMBLE_SIZE)]
    save_prior(Prior(first, ensemble), arguments.output)


def save_prior(prior: Prior, path: Path) -> None:
    networks = enumerate([prior.first, *prior.ensemble])
    arrays = {
        f"{index}.{layer}": weights[layer].astype(np.float16)
        for index, weights in networks
        for layer in weights
    }
    np.savez(path, **arrays)


if __name__ == "__main__":
    main()
