"""The saved form of a resolver: a zip archive of JSON state and binary attachments."""

import json
from collections.abc import Callable
from io import BytesIO
from typing import Any, NamedTuple
from zipfile import ZIP_DEFLATED, BadZipFile, ZipFile, ZipInfo
from zlib import error as zlib_error

import numpy as np

from perc.errors import InvalidInput
from perc.model.embeddings import Embeddings
from perc.model.event_log import Event

VERSION = 2

State = dict[str, Any]


class Snapshot(NamedTuple):
    ids: list[str]
    columns: dict[str, list[str]]
    options: dict[str, Any]
    events: list[Event]
    embeddings: Embeddings
    matcher: bytes | None
    features: bytes | None


def dump_snapshot(snapshot: Snapshot) -> bytes:
    ids, columns, options, events, embeddings, matcher, features = snapshot
    state = {
        "ids": ids,
        "columns": columns,
        "options": options,
        "events": events,
        "embeddings": list(embeddings),
    }
    buffer = BytesIO()
    with ZipFile(buffer, "w") as archive:
        # A bare ZipInfo has a fixed date, so equal states give equal bytes.
        archive.writestr(ZipInfo("state.json"), json.dumps({"version": VERSION, **state}), ZIP_DEFLATED)
        archive.writestr(ZipInfo("features"), features or b"")
        if matcher:
            archive.writestr(ZipInfo("matcher"), matcher)
        for number, vectors in enumerate(embeddings.values()):
            with archive.open(ZipInfo(f"embeddings/{number}.npy"), "w", force_zip64=True) as file:
                np.save(file, vectors, allow_pickle=False)
    return buffer.getvalue()


def load_snapshot(data: bytes) -> Snapshot:
    """Read a snapshot of any version up to VERSION. Raises InvalidInput if it is damaged or newer."""
    try:
        with ZipFile(BytesIO(data)) as archive:
            state = _upgrade_state(json.loads(archive.read("state.json")))
            embeddings = {
                column: np.load(BytesIO(archive.read(f"embeddings/{number}.npy")), allow_pickle=False)
                for number, column in enumerate(state["embeddings"])
            }
            return Snapshot(
                state["ids"],
                state["columns"],
                state["options"],
                [Event(*event) for event in state["events"]],
                embeddings,
                matcher=archive.read("matcher") if "matcher" in archive.namelist() else None,
                features=archive.read("features") or None,
            )
    except InvalidInput:
        raise
    except (BadZipFile, zlib_error, LookupError, TypeError, ValueError) as error:
        raise InvalidInput(f"this is not a saved resolver, or it is damaged: {error}") from error


def _upgrade_state(state: State) -> State:
    if state["version"] not in range(1, VERSION + 1):
        raise InvalidInput(
            f"this resolver was saved in format {state['version']}; formats 1 to {VERSION} can be read"
        )
    for version in range(state["version"], VERSION):
        state = _UPGRADES[version](state)
    return state


def _upgrade_version_1(state: State) -> State:
    """Version 1 kept exclusions and bindings outside the log, and its events held record indices."""
    events = [Event("exclude", worker=worker) for worker in state["excluded"]]
    events += [Event("bind", left, right, same=same) for left, right, same in state["bindings"]]
    for name, pair, *details in state["events"]:
        left, right = (state["ids"][index] for index in pair)
        if name == "hand_out":
            events.append(Event("question", left, right, reason=details[0]))
        else:
            events.append(Event("answer" if name == "tell" else name, left, right, *details))
    options = state["options"] | {"columns": {}, "must_match": [], "cannot_differ": [], "models": []}
    return state | {"options": options, "events": events, "embeddings": []}


_UPGRADES: dict[int, Callable[[State], State]] = {1: _upgrade_version_1}
