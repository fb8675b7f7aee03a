"""Run a project end to end against llama.cpp serving SmolLM2-135M-Instruct, a model that is nearly useless.

python -m benchmarks.model_local --llama-server PATH

The result must stay within 0.01 of the F1 of the text alone, and PERC must stop asking the model and say so.
Requires the `images` and `benchmark` extras. The model is downloaded from Hugging Face.
"""

import argparse
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

import requests

from benchmarks.model_gguf import MODEL, convert_model
from perc.examples import generate
from perc.llm import STOP_MESSAGES
from tests.support.deployment import run_embedded
from tests.support.servers import find_free_port, wait_until

MAX_F1_LOSS = 0.01


@contextmanager
def start_llama_server(executable, directory, seed):
    convert_model(directory / "model.gguf")
    port = find_free_port()
    options = ["--model", directory / "model.gguf", "--host", "127.0.0.1", "--port", port, "--seed", seed]
    options += ["--ctx-size", 4096, "--parallel", 1, "--threads", 1]
    with (directory / "llama.log").open("w") as log:
        process = subprocess.Popen([executable, *map(str, options)], stdout=log, stderr=log)
    try:
        url = f"http://127.0.0.1:{port}"
        wait_until(
            lambda: requests.get(f"{url}/health", timeout=5).ok, ignored_errors=requests.RequestException
        )
        yield f"{url}/v1"
    finally:
        process.terminate()
        process.wait()


def run_project(api, example, **options):
    project = api.create_project(example.records, crowd="none", **options)
    project.post("start?confirm=true")
    wait_until(lambda: project.get()["state"] in ("paused", "finished"), 3600, interval=1)
    return project


def print_answer_rates(answers, truth):
    for is_match, label in ((True, "matches"), (False, "non-matches")):
        verdicts = [a["same"] for a in answers if (truth[a["left"]] == truth[a["right"]]) == is_match]
        yes_count, no_count, unsure_count = map(verdicts.count, (True, False, None))
        print(f"on {len(verdicts)} {label}: {yes_count} yes, {no_count} no, {unsure_count} can't tell")


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--llama-server", default="llama-server")
    parser.add_argument("--records", type=int, default=500)
    parser.add_argument("--max-answers", type=int, default=200)
    parser.add_argument("--seed", type=int, default=0)
    args = parser.parse_args()
    example = generate(args.records, seed=args.seed)
    model = {"name": MODEL, "input_price": "0", "output_price": "0", "max_output_tokens": 100}
    with (
        TemporaryDirectory() as directory,
        start_llama_server(args.llama_server, Path(directory), args.seed) as url,
        run_embedded(Path(directory, "data"), PERC_MODEL_URL=url) as service,
    ):
        text_f1 = run_project(service.api, example).compute_f1(example.truth)
        project = run_project(service.api, example, model=model | {"max_answers": args.max_answers})
        model_f1, status = project.compute_f1(example.truth), project.get()
        print_answer_rates(project.list_items("answers"), example.truth)
    stop_reason = status["model_status"]["stop_reason"]
    print(f"F1 {text_f1:.4f} from the text, {model_f1:.4f} after {status['model_status']['answers']} answers")
    print(f"{status['state']}: {stop_reason or status['reason']}")
    sys.exit(model_f1 < text_f1 - MAX_F1_LOSS or stop_reason != STOP_MESSAGES["uninformative"])


if __name__ == "__main__":
    main()
