from hypothesis import HealthCheck, Phase, settings
from hypothesis.stateful import run_state_machine_as_test

from tests.support.chaos import FaultInjectionMachine


def test_the_four_invariants_hold_through_any_run_of_faults(harness):
    machine_settings = settings(
        max_examples=4,
        stateful_step_count=30,
        phases=[Phase.generate],
        suppress_health_check=list(HealthCheck),
    )
    run_state_machine_as_test(lambda: FaultInjectionMachine(harness), settings=machine_settings)
