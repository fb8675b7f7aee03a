"""PERC's default result beside tuned Splink and zero-configuration GoldenMatch.

    python -m benchmarks.peers DATA/historical_50k --splink PYTHON
    python -m benchmarks.peers 1000000 --splink PYTHON
    python -m benchmarks.peers DATA/crm_contacts --splink PYTHON --goldenmatch PYTHON

The table is a directory with records.csv and truth.csv, or a number of people to generate. PYTHON is the
interpreter of an environment with that tool and PyArrow. Each tool runs in its own process, with no API key
in its environment. Its time starts after its imports, with the table in memory.
"""

import csv
import json
import os
import subprocess
import sys
from argparse import ArgumentParser, RawTextHelpFormatter
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.datasets import load_dataset, score_clusters
from benchmarks.peers.people import generate_people


def main() -> None:
    parser = ArgumentParser(description=__doc__, formatter_class=RawTextHelpFormatter)
    parser.add_argument("table")
    parser.add_argument("--splink", metavar="PYTHON")
    parser.add_argument("--goldenmatch", metavar="PYTHON")
    args = parser.parse_args()
    example = generate_people(int(args.table)) if args.table.isdigit() else load_dataset(Path(args.table))
    interpreters = {"perc": sys.executable, "splink": args.splink, "goldenmatch": args.goldenmatch}
    with TemporaryDirectory() as directory:
        records_path, result_path = Path(directory, "records.csv"), Path(directory, "result.json")
        with records_path.open("w", newline="", encoding="utf-8") as file:
            writer = csv.DictWriter(file, list(example.records[0]))
            writer.writeheader()
            writer.writerows(example.records)
        example.records.clear()
        environment = {"PATH": os.environ["PATH"], "HOME": directory, "HF_HUB_OFFLINE": "1"}
        print("| Tool | Time | CPU time | Peak memory | F1 | Precision | Recall |\n" + "|---" * 7 + "|")
        for tool, python in interpreters.items():
            if not python:
                continue
            command = [python, "-m", "benchmarks.peers.tools", tool, records_path, result_path]
            subprocess.run(
                command, check=True, env=environment, cwd=Path(__file__).parents[2], stdout=sys.stderr
            )
            result = json.loads(result_path.read_text())
            score = score_clusters(result["clusters"], example.truth)
            cells = [tool, f"{result['seconds']:.1f} s", f"{result['cpu_seconds']:.1f} s"]
            cells += [f"{result['megabytes']:,.0f} MB"]
            cells += [f"{value:.3f}" for value in (score.f1, score.precision, score.recall)]
            print("|", " | ".join(cells), "|", flush=True)


if __name__ == "__main__":
    main()
