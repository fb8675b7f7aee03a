"""The `perc` command. Each command imports what it needs when it runs, so that help is instant."""

import gc
import os
from typing import Annotated

import typer

from perc_cli import compare, demo, maintenance, processes, resolve

app = typer.Typer(no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False)


def print_version(is_requested: bool) -> None:
    if is_requested:
        from importlib.metadata import version

        typer.echo(f"perc {version('perc')}")
        raise typer.Exit


@app.callback()
def main(
    version: Annotated[
        bool, typer.Option("--version", callback=print_version, is_eager=True, help="Show the version.")
    ] = False,
) -> None:
    """Find which records are the same thing by asking people the fewest yes/no questions."""
    # The matrices are small, and idle BLAS threads spin on cores that the service needs.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    gc.set_threshold(20_000)  # queries and rows make many short-lived objects, and few cycles


app.command("demo")(demo.run_demo)
app.command("serve")(processes.run_server)
app.command("resolve")(resolve.resolve)
app.command("compare")(compare.compare)

app.command("web", rich_help_panel="Scaled out")(processes.run_web)
app.command("worker", rich_help_panel="Scaled out")(processes.run_worker)
app.command("sweep", rich_help_panel="Scaled out")(processes.run_sweep)
app.command("marketplace", rich_help_panel="Scaled out")(processes.run_marketplace)

app.command("secrets", rich_help_panel="Maintenance")(maintenance.print_secrets)
app.command("migrate", rich_help_panel="Maintenance")(maintenance.migrate_databases)
app.command("invite", rich_help_panel="Maintenance")(maintenance.print_invitation)
app.command("reconcile", rich_help_panel="Maintenance")(maintenance.reconcile_ledgers)
app.command("backup", rich_help_panel="Maintenance")(maintenance.create_backup)
