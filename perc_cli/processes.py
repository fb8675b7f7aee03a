"""Commands that run the service: all in one process, or each part in its own."""

from pathlib import Path
from typing import Annotated, Literal

import typer

from perc_cli.files import exit_on_invalid_input

Host = Annotated[str, typer.Option(help="The address to listen on.")]
Port = Annotated[int, typer.Option(min=0, max=65535, help="The port to listen on.")]
DataDir = Annotated[Path, typer.Option(help="Holds the databases and the generated secrets.")]
OptionalDataDir = Annotated[Path | None, typer.Option(help="Take unset settings from this data directory.")]


@exit_on_invalid_input()
def run_server(port: Port = 8000, data_dir: DataDir = Path("perc-data"), host: Host = "127.0.0.1") -> None:
    """Run the whole service in one process."""
    from perc_cli import configuration, embedded, wiring

    stopped = wiring.install_stop_handler()
    with embedded.run_embedded_service(data_dir, host, port, stopped) as context:
        typer.echo(f"Dashboard: {embedded.build_sign_in_link(context)}")
        typer.echo(f"REST API:  {context.settings.public_url}/api/docs")
        typer.echo(
            f"Its token is PERC_API_TOKEN, from the environment or {data_dir / configuration.SECRETS_FILE}"
        )
        stopped.wait()


@exit_on_invalid_input()
def run_web(port: Port = 8000, host: Host = "127.0.0.1") -> None:
    """Serve the REST API, the dashboard and the answering page."""
    from perc_cli import http_server, wiring
    from service.web.app import create_app

    with (
        wiring.start_process() as (stopped, context, _),
        http_server.run_http_server(
            create_app(context), http_server.open_listener(host, port), context.settings.proxies
        ),
    ):
        stopped.wait()


@exit_on_invalid_input()
def run_worker(
    threads: Annotated[int, typer.Option(min=1, help="Engine steps to run at once, and as many others.")] = 6,
    only: Annotated[
        Literal["engine", "crowd"] | None, typer.Option(help="Only clustering, or only the rest.")
    ] = None,
) -> None:
    """Run the Celery tasks that publish, collect, pay and decide."""
    from perc_cli import wiring

    with (
        wiring.start_process() as (stopped, context, celery),
        wiring.run_celery_worker(context, celery, stopped, threads, only),
    ):
        stopped.wait()


@exit_on_invalid_input()
def run_sweep() -> None:
    """Send the workers every step that is due."""
    from perc_cli import wiring
    from workers.sweep import run_sweep_loop

    with wiring.start_process() as (stopped, context, _):
        run_sweep_loop(stopped, context)


@exit_on_invalid_input()
def run_marketplace(port: Port = 8001, host: Host = "127.0.0.1", data_dir: OptionalDataDir = None) -> None:
    """Serve the MTurk Requester API and its workers' site."""
    from perc_cli import configuration, http_server, logs, wiring
    from service.settings import MarketplaceSettings

    logs.configure_logging()
    stopped = wiring.install_stop_handler()
    settings = configuration.load_settings(
        MarketplaceSettings, configuration.build_embedded_defaults(data_dir, port)
    )
    if data_dir:
        wiring.run_migrations(settings)
    wiring.tune_garbage_collector()
    with http_server.run_http_server(
        wiring.create_marketplace_app(settings), http_server.open_listener(host, port), settings.proxies
    ):
        stopped.wait()
