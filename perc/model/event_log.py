"""The ordered events of a resolver, and the state that they produce."""

from collections.abc import Collection, Iterable
from typing import Any, NamedTuple

from perc.errors import InvalidInput
from perc.model.evidence import Answer, Constraints, Evidence, is_first_opinion
from perc.model.inputs import Pair
from perc.model.records import RecordStore

WORKER_EVENT_KINDS = ("exclude", "include", "trust")
PAIR_EVENT_KINDS = ("question", "answer", "revise_answer", "release", "retire", "bind", "unbind")


class Event(NamedTuple):
    """One entry of a log. Consecutive "bind" events with an equal `reason` form one decision."""

    kind: str
    left: Any = None  # a record id
    right: Any = None
    worker: str | None = None  # on "question" and "release", the language model that was asked
    same: bool | None = None
    reason: str | None = None


class EventLog:
    """Applies events to `Evidence`, and keeps those that had an effect.

    A decision enters `evidence.constraints`, where a strategy can learn from it, only with the next
    answer. Until then it is in `recent_decisions`, which affect only the entities that they name.
    """

    def __init__(self, records: RecordStore, models: Collection[str], events: Iterable[Event] = ()) -> None:
        self.events: list[Event] = []
        self.evidence = Evidence()
        self.excluded: set[str] = set()
        self.answers: list[Answer] = []  # including those of excluded workers
        self.constraints: Constraints = {}  # all that are in force
        self.recent_decisions: list[Constraints] = []  # since the last answer, oldest first
        self.decision_revision = 0  # incremented when `recent_decisions` changes other than by appending
        self._records, self._models = records, models
        self._has_unlearned_decisions = False
        for event in events:
            self.apply(event)

    def validate(self, event: Event) -> None:
        """Raise InvalidInput if `event` has an unknown kind, or names records that do not exist."""
        if event.kind in PAIR_EVENT_KINDS:
            self._records.get_pair(event.left, event.right)
        elif event.kind not in WORKER_EVENT_KINDS:
            kinds = ", ".join(PAIR_EVENT_KINDS + WORKER_EVENT_KINDS)
            raise InvalidInput(f"an event's kind must be one of {kinds}, not {event.kind!r}")

    def apply(self, event: Event) -> None:
        if event.kind in WORKER_EVENT_KINDS:
            has_effect = self._apply_worker_event(event.kind, str(event.worker))
        else:
            pair = self._records.get_pair(event.left, event.right)
            has_effect = self._apply_pair_event(pair, event)
            left, right = self._records.get_pair_ids(pair)
            event = Event(event.kind, left, right, event.worker, event.same, event.reason)
        if has_effect:
            self.events.append(event)

    def _apply_worker_event(self, kind: str, worker: str) -> bool:
        if kind == "trust":
            is_new = worker not in self.evidence.trusted_workers
            self.evidence.trusted_workers.add(worker)
            return is_new
        if (worker in self.excluded) == (kind == "exclude"):
            return False
        self.excluded ^= {worker}
        self._rebuild_counted_answers()
        return True

    def _apply_pair_event(self, pair: Pair, event: Event) -> bool:
        if event.kind == "bind":
            return self._add_constraint(pair, bool(event.same), event.reason)
        if event.kind == "unbind":
            return self._remove_constraint(pair)
        match event.kind:
            case "question":
                has_effect = self._mark_pending(pair, event.worker, str(event.reason))
            case "answer":
                has_effect = self._add_answer(Answer(pair, str(event.worker), event.same))
            case "revise_answer":
                has_effect = self._revise_answer(Answer(pair, str(event.worker), event.same))
            case "release":
                has_effect = self._remove_pending(pair, event.worker)
            case _:
                has_effect = self._retire(pair)
        if has_effect:
            self.evidence.changed_pairs.append(pair)
        return has_effect

    def _mark_pending(self, pair: Pair, worker: str | None, reason: str) -> bool:
        if worker is not None and worker in self._models:
            self.evidence.model_pending.add((pair, worker))
        else:
            self.evidence.pending_counts[pair] += 1
            self.evidence.reasons.setdefault(pair, reason)
        return True

    def _remove_pending(self, pair: Pair, worker: str | None) -> bool:
        """Count one answer fewer as pending. Return False if none was."""
        if worker is not None and worker in self._models:
            was_pending = (pair, worker) in self.evidence.model_pending
            self.evidence.model_pending.discard((pair, worker))
            return was_pending
        pending_count = self.evidence.pending_counts.pop(pair, 0)
        if pending_count > 1:
            self.evidence.pending_counts[pair] = pending_count - 1
        return pending_count > 0

    def _add_answer(self, answer: Answer) -> bool:
        pair, worker, same = answer
        is_new = is_first_opinion(self.evidence.opinions, (pair, worker), same)
        if not (self._remove_pending(pair, worker) or is_new):
            return False
        # A requested repeat still uses a vote, or one person could be asked indefinitely.
        if worker not in self._models:
            self.evidence.answer_counts[pair] += 1
        if is_new:
            self.evidence.opinions[pair, worker] = same
            self.answers.append(answer)
            if worker not in self.excluded:
                self.evidence.answers.append(answer)
                self._learn_decisions()
        return True

    def _revise_answer(self, answer: Answer) -> bool:
        pair, worker, same = answer
        earlier = self.evidence.opinions.get((pair, worker), same)
        if earlier == same:
            return False
        self.evidence.opinions[pair, worker] = same
        self.answers[self.answers.index(Answer(pair, worker, earlier))] = answer
        self._rebuild_counted_answers()
        self._learn_decisions()
        return True

    def _retire(self, pair: Pair) -> bool:
        is_new = pair not in self.evidence.retired
        if is_new:
            self.evidence.retired.add(pair)
            self.evidence.pending_counts.pop(pair, None)
        return is_new

    def _add_constraint(self, pair: Pair, same: bool, reason: str | None) -> bool:
        if self.constraints.get(pair) == same:
            return False
        self._remove_constraint(pair)
        if not (self.events and self.events[-1].kind == "bind" and self.events[-1].reason == reason):
            self.recent_decisions.append({})
        self.constraints[pair] = self.recent_decisions[-1][pair] = same
        self._has_unlearned_decisions = True
        return True

    def _remove_constraint(self, pair: Pair) -> bool:
        if self.constraints.pop(pair, None) is None:
            return False
        for decision in self.recent_decisions:
            decision.pop(pair, None)
        self.decision_revision += 1
        self._has_unlearned_decisions = True
        return True

    def _learn_decisions(self) -> None:
        if self._has_unlearned_decisions:
            self.evidence.constraints, self.recent_decisions = dict(self.constraints), []
            self.decision_revision += 1
            self._has_unlearned_decisions = False

    def _rebuild_counted_answers(self) -> None:
        # A new list, which is how the solver detects that its strategy is stale.
        self.evidence.answers = [answer for answer in self.answers if answer.worker not in self.excluded]
