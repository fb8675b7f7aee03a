"""Time every feature through every interface, on generated tables: python -m benchmarks.features."""

from argparse import ArgumentParser
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.features import command, dashboard, inputs, library, rest
from benchmarks.features.measurement import Measurements, Meter, print_table
from tests.support.deployment import run_embedded
from tests.support.servers import Postgres


def measure_library(directory: Path) -> Measurements:
    """Measure in a new process, so that peak memory excludes the benchmark's own."""
    with ProcessPoolExecutor(1, get_context("spawn")) as executor:
        return executor.submit(library.measure_features, directory).result()


def measure_service(directory: Path, database_url: str = "") -> Measurements:
    with (
        TemporaryDirectory() as data_directory,
        run_embedded(Path(data_directory, "data"), PERC_DATABASE_URL=database_url) as service,
    ):
        meter = Meter(service.process.pid)
        project = rest.run_simulation(meter, service.api, directory)
        rest.measure_reading(meter, project)
        dashboard.measure_actions(meter, project)
        rest.measure_changes(meter, project, directory)
    return meter.measurements


def measure_on_postgres(directory: Path) -> Measurements:
    with Postgres(durable=True) as server, server.database() as url:
        return measure_service(directory, url)


SETUPS: dict[str, Callable[[Path], Measurements]] = {
    "library": measure_library,
    "command": command.measure_commands,
    "sqlite": measure_service,
    "postgres": measure_on_postgres,
}


def main() -> None:
    parser = ArgumentParser(description=__doc__)
    parser.add_argument("--sizes", nargs="+", type=int, default=[500, 50_000, 500_000], metavar="RECORDS")
    parser.add_argument("--setups", nargs="+", choices=SETUPS, default=list(SETUPS))
    options = parser.parse_args()
    with TemporaryDirectory() as temporary_directory:
        directories = {
            record_count: Path(temporary_directory, str(record_count)) for record_count in options.sizes
        }
        for record_count, directory in directories.items():
            directory.mkdir()
            inputs.write_inputs(directory, record_count, all_formats="library" in options.setups)
        for setup in options.setups:
            print_table(
                setup,
                {
                    f"{record_count:,} records": SETUPS[setup](directory)
                    for record_count, directory in directories.items()
                },
            )


if __name__ == "__main__":
    main()
