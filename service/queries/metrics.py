"""Prometheus metrics. They are read from the database, so every web process reports the same."""

from collections.abc import Iterator
from typing import Any

from prometheus_client.core import GaugeMetricFamily
from prometheus_client.registry import Collector
from sqlalchemy import func, literal, select

from service.context import Context
from service.models import UNSETTLED_STATES, Job, Project, Slot


class MetricsCollector(Collector):
    def __init__(self, context: Context) -> None:
        self.context = context

    def collect(self) -> Iterator[GaugeMetricFamily]:
        now = self.context.now()
        max_delay = func.max(literal(now) - Job.due_at)
        gauges: list[tuple[str, str, Any, Any, Any]] = [
            ("projects", "Projects", Project.state, func.count(), ~Project.deleted),
            ("answers", "Answers bought", Project.crowd, func.sum(Project.answer_count), literal(True)),
            ("spent_cents", "Money paid", Project.crowd, func.sum(Project.spent), literal(True)),
            ("reserved_cents", "Money set aside", Project.crowd, func.sum(Project.reserved), literal(True)),
            (
                "unsettled_hits",
                "HITs not yet paid or released",
                Slot.state,
                func.count(),
                Slot.state.in_(UNSETTLED_STATES),
            ),
            ("failing_steps", "Steps whose last run failed", Job.step, func.count(), Job.failures > 0),
            (
                "step_delay_seconds",
                "Longest wait of a step that is due",
                Job.step,
                max_delay,
                Job.due_at <= now,
            ),
        ]
        with self.context.read() as session:
            for name, description, label, value, condition in gauges:
                gauge = GaugeMetricFamily(f"perc_{name}", description, labels=[label.key])
                for key, amount in session.execute(select(label, value).where(condition).group_by(label)):
                    gauge.add_metric([key], float(amount))
                yield gauge
