"""Kill the server at random while an endpoint throttles, hangs, drops replies and returns malformed ones.

python -m benchmarks.model_kills --kills 15

Checks that the endpoint billed no more than PERC recorded, and that PERC recorded no more than the budget.
"""

import argparse
import random
import time
from collections import Counter
from decimal import Decimal
from pathlib import Path
from tempfile import TemporaryDirectory

from perc.examples import generate
from tests.support.deployment import run_embedded
from tests.support.language_model import COMPLETION_TOKENS, PROMPT_TOKENS, serve_model
from tests.support.servers import wait_until

INPUT_PRICE, OUTPUT_PRICE = Decimal("2.50"), Decimal("10")
CALL_COST = (PROMPT_TOKENS * INPUT_PRICE + COMPLETION_TOKENS * OUTPUT_PRICE) / 1_000_000


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--kills", type=int, default=15)
    parser.add_argument("--budget", default="0.40")
    parser.add_argument("--seed", type=int, default=0)
    args = parser.parse_args()
    chance, example, fault_counts = random.Random(args.seed), generate(2000, seed=args.seed), Counter()
    records = [record | {"key": record["id"]} for record in example.records]

    def choose_fault():
        time.sleep(chance.uniform(0, 0.4))
        fault = chance.choices([None, "throttle", "hang", "drop", "malformed"], [80, 5, 5, 5, 5])[0]
        fault_counts[fault] += 1
        return fault

    def is_match(left, right):
        return example.truth[left["key"]] == example.truth[right["key"]]

    model = {"name": "fake", "input_price": str(INPUT_PRICE), "output_price": str(OUTPUT_PRICE)}
    model |= {"max_answers": 100_000, "max_output_tokens": 100}
    with (
        TemporaryDirectory() as directory,
        serve_model(is_match=is_match) as server,
        run_embedded(Path(directory, "data"), PERC_MODEL_URL=server.url, PERC_MODEL_TIMEOUT="1") as service,
    ):
        server.choose_fault = choose_fault
        options = {"crowd": "none", "budget": args.budget, "columns": {"key": "ignore"}, "model": model}
        project = service.api.create_project(records, **options)
        project.post("start?confirm=true")

        def has_ended():
            return project.get()["state"] in ("paused", "finished")

        kill_count = 0
        while kill_count < args.kills and not has_ended():
            next_count = len(server.requests) + chance.randint(1, 30)
            wait_until(
                lambda count=next_count: len(server.requests) >= count or has_ended(), 600, interval=0.2
            )
            service.kill_and_restart()
            service.wait_until_serving(f"{service.api.url}/healthz")
            kill_count += 1
        wait_until(has_ended, 3600, interval=1)
        status, calls = project.get(), project.list_items("model-calls")

    billed, model_status = len(server.billed_requests) * CALL_COST, status["model_status"]
    print(f"{kill_count} kills; requests by fault: {dict(fault_counts)}; {status['state']}: {model_status}")
    print(f"billed {billed}, recorded {model_status['spent']}, budget {args.budget}")
    assert billed <= sum(Decimal(call["cost"]) for call in calls) <= Decimal(args.budget)
    assert len(server.billed_requests) <= model_status["answers"] + model_status["lost_calls"]
    assert (status["state"], status["budget"]["reserved"]) == ("finished", "0.00")


if __name__ == "__main__":
    main()
