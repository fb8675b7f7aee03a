"""Administration commands."""

from pathlib import Path
from typing import Annotated

import typer

from perc_cli.files import exit_on_invalid_input
from perc_cli.processes import DataDir, OptionalDataDir

RunningPort = Annotated[int, typer.Option(help="With --data-dir: the port that the service runs on.")]


def print_secrets() -> None:
    """Print fresh secrets for a scaled-out service, to save as .env."""
    from perc_cli import configuration

    typer.echo(configuration.generate_secrets("POSTGRES_PASSWORD", "REDIS_PASSWORD"), nl=False)


@exit_on_invalid_input()
def migrate_databases() -> None:
    """Create or upgrade the database's tables."""
    from perc_cli import configuration, wiring
    from service.settings import MarketplaceSettings

    wiring.run_migrations(configuration.load_settings(MarketplaceSettings))


@exit_on_invalid_input()
def print_invitation(
    name: str,
    site: Annotated[str, typer.Option(help="The marketplace's address, as browsers reach it.")],
    data_dir: OptionalDataDir = None,
) -> None:
    """Print a link that lets a person take the sandbox account's HITs, such as an mturk project's."""
    from marketplace.invitations import link
    from perc_cli import configuration, wiring
    from service.annotation.annotators import generate_worker_id
    from service.settings import MarketplaceSettings

    settings = configuration.load_settings(
        MarketplaceSettings, configuration.build_embedded_defaults(data_dir, 0)
    )
    sandbox, _ = wiring.build_marketplace_config(settings).accounts
    typer.echo(link(site.rstrip("/"), sandbox, generate_worker_id(), name))


@exit_on_invalid_input()
def reconcile_ledgers(data_dir: OptionalDataDir = None, port: RunningPort = 8000) -> None:
    """Compare each project's ledger with its provider's account. Exits 1 if any differs."""
    from rich.console import Console
    from rich.table import Table
    from rich.text import Text

    from perc_cli import configuration, wiring
    from service.money import format_cents
    from service.projects import reconcile
    from service.settings import Settings

    settings = configuration.load_settings(Settings, configuration.build_embedded_defaults(data_dir, port))
    table = Table("Project", "Crowd", "State", "Ledger: spent / held", "Provider: spent / held", "")
    with wiring.open_service(settings) as (context, _):
        lines = list(reconcile.reconcile_projects(context))
    for line in lines:
        amounts = [
            str(side) if isinstance(side, Exception) else " / ".join(map(format_cents, side))
            for side in (line.ledger, line.provider)
        ]
        project, verdict = line.project, "agrees" if line.agrees else "DIFFERS"
        table.add_row(
            *map(Text, (project.name or project.id, project.crowd, project.state, *amounts, verdict))
        )
    Console().print(table)
    raise typer.Exit(0 if all(line.agrees for line in lines) else 1)


@exit_on_invalid_input()
def create_backup(destination: Path, data_dir: DataDir = Path("perc-data")) -> None:
    """Copy a data directory while the service runs. To restore, serve the copy."""
    from perc_cli.backup import copy_data_directory

    copy_data_directory(data_dir, destination)
