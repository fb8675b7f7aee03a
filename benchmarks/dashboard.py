"""How fast the dashboard of a real table is: python -m benchmarks.dashboard DIRECTORY.

DIRECTORY holds records.csv and truth.csv. `perc serve` is timed after a simulated run on them.
"""

import sys
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.features import dashboard, rest
from benchmarks.features.measurement import Meter, print_table
from tests.support.deployment import run_embedded


def main(directory: Path) -> None:
    with (
        TemporaryDirectory() as temporary_directory,
        run_embedded(Path(temporary_directory, "data")) as service,
    ):
        meter = Meter(service.process.pid)
        project = rest.run_simulation(meter, service.api, directory)
        rest.measure_reading(meter, project)
        dashboard.measure_actions(meter, project)
    print_table("Feature", {directory.name: meter.measurements})


if __name__ == "__main__":
    main(Path(sys.argv[1]))
