"""A simulated run on generated records, through the same REST calls that a user would make."""

import json
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Annotated, Any

import typer

from perc_cli.files import exit_on_invalid_input

RECORD_COUNT = 600
PROJECT_OPTIONS = {"name": "Example customers", "crowd": "simulated", "budget": "25.00", "reward": "0.30"}


@exit_on_invalid_input()
def run_demo(
    port: Annotated[
        int, typer.Option(min=0, max=65535, help="By default, any free port.", show_default=False)
    ] = 0,
    exit: Annotated[
        bool, typer.Option("--exit", help="Run at full speed, print the result and end.")
    ] = False,
) -> None:
    """Resolve a generated example with a simulated crowd, and watch it on the dashboard."""
    import requests

    from perc.examples import generate
    from perc_cli import configuration, embedded, wiring

    stopped = wiring.install_stop_handler()
    with TemporaryDirectory(prefix="perc-demo-") as directory, requests.Session() as http:
        # Whatever the environment says, a demo stays out of a real deployment's database and broker.
        isolated_urls = {
            name: f"sqlite:///{directory}/{name}.db" for name in ("database_url", "marketplace_database_url")
        }
        fixed = isolated_urls | {
            "broker_url": configuration.MEMORY_BROKER,
            "rehearsal_pause": 0 if exit else 0.7,
        }
        with embedded.run_embedded_service(Path(directory), "127.0.0.1", port, stopped, fixed) as context:
            http.trust_env = False
            http.headers["Authorization"] = f"Bearer {context.settings.api_token.get_secret_value()}"

            def call_api(method: str, path: str, **options: Any) -> Any:
                reply = http.request(method, f"{context.settings.internal_url}/api/v1{path}", **options)
                reply.raise_for_status()
                return reply.json()

            example = generate(RECORD_COUNT)
            truth = [{"id": id, "entity": entity} for id, entity in example.truth.items()]
            path = f"/projects/{call_api('POST', '/projects', json=PROJECT_OPTIONS)['id']}"
            for name, rows in (("records", example.records), ("truth", truth)):
                call_api("POST", f"{path}/{name}", files={"file": (f"{name}.json", json.dumps(rows))})
            project = call_api("POST", f"{path}/start")
            typer.echo(f"Simulated workers are resolving {RECORD_COUNT} generated records, for play money.")
            typer.echo(f"Dashboard: {embedded.build_sign_in_link(context, path)}")
            while not stopped.wait(0.25):
                project = call_api("GET", path)
                if project["state"] == "finished" or (exit and project["state"] == "paused"):
                    break
            if project["state"] == "finished":
                typer.echo(
                    _format_summary(project, first=call_api("GET", f"{path}/rounds?limit=1")["items"][0])
                )
            elif project["state"] == "paused" and exit:
                typer.echo(f"Error: {project['reason']}", err=True)
                raise typer.Exit(1)
            if not exit and not stopped.is_set():
                typer.echo("The dashboard stays open. Press Ctrl-C to end; the demo's data is then deleted.")
                stopped.wait()


def _format_summary(project: dict[str, Any], first: dict[str, Any]) -> str:
    last, budget = project["round"], project["budget"]
    return (
        f"Finished. {project['reason']}\n"
        f"{project['records']} records are {last['entities']} entities, after {project['answers']} answers "
        f"for {budget['spent']} of {budget['total']}.\n"
        f"F1 {last['f1']:.3f}, from {first['f1']:.3f} before any answer."
    )
