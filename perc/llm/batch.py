"""Concurrent calls for a batch of pairs, and the retry policy between batches."""

import threading
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from typing import Generic, TypeVar

from perc.llm.replies import ModelBusy, ModelError, PermanentModelError, Reply, ReplyLost, RequestRejected

MAX_ATTEMPTS = 3  # rejected or lost calls for one pair, after which it is "can't tell"
MAX_FAILED_BATCHES = 8  # consecutive; about two minutes of back-off
MAX_BACKOFF = 60
MAX_RETRY_AFTER = 3600
MIN_CALLS_FOR_DIAGNOSIS = 8  # when this many calls all fail alike, the cause is not the pairs

NOTHING_TO_SHOW = Reply(None, "A record has no text or image to show.")

Key = TypeVar("Key")


@dataclass(frozen=True)
class BatchResult(Generic[Key]):
    replies: dict[Key, Reply]
    errors: dict[Key, ModelError]

    @property
    def has_failed(self) -> bool:
        return bool(self.errors) and not self.replies

    def get_retry_delay(self, failed_batch_count: int) -> float:
        """Return the seconds to wait before the next batch. Raise `PermanentModelError` to stop.

        `failed_batch_count` counts the consecutive batches that have failed, this one included.
        """
        errors, replies = list(self.errors.values()), list(self.replies.values())
        for error in errors:
            if isinstance(error, PermanentModelError):
                raise error
        if len(replies) >= MIN_CALLS_FOR_DIAGNOSIS and not any(reply.is_valid for reply in replies):
            raise PermanentModelError(
                f"{len(replies)} consecutive replies were invalid. {replies[-1].reason}"
            )
        rejections = [error for error in errors if isinstance(error, RequestRejected)]
        if not replies and len(rejections) >= MIN_CALLS_FOR_DIAGNOSIS:
            raise PermanentModelError(f"every request was rejected with {rejections[-1]}")
        if failed_batch_count >= MAX_FAILED_BATCHES:
            raise PermanentModelError(f"{failed_batch_count} consecutive attempts failed: {errors[-1]}")

        delays = [error.retry_after or 1 for error in errors if isinstance(error, ModelBusy)]
        if max(delays, default=0) > MAX_RETRY_AFTER:
            raise PermanentModelError(f"the endpoint asks for a wait of {max(delays):,.0f} seconds")
        backoff = min(2 ** (failed_batch_count - 1), MAX_BACKOFF) if self.has_failed else 0
        return max([backoff, *delays])


def build_final_reply(error: ModelError, attempt_count: int, answer_count: int) -> Reply | None:
    """Return "can't tell" for a pair that keeps failing, provided that the model has answered others."""
    if attempt_count >= MAX_ATTEMPTS and answer_count:
        return Reply(None, f"No answer after {attempt_count} attempts: {error}", is_valid=False)
    return None


def run_batch(keys: Sequence[Key], call: Callable[[Key], Reply | None], concurrency: int) -> BatchResult[Key]:
    """Run `call` at most once for each key. It returns None to skip its key.

    No further call starts once the endpoint is busy or has failed permanently, or `concurrency` replies
    were lost, since each of those is charged.
    """
    result: BatchResult[Key] = BatchResult({}, {})
    stop_event = threading.Event()
    lost_keys: list[Key] = []

    def run_call(key: Key) -> None:
        if stop_event.is_set():
            return
        try:
            if reply := call(key):
                result.replies[key] = reply
        except ModelError as error:
            result.errors[key] = error
            if isinstance(error, ReplyLost):
                lost_keys.append(key)
            if isinstance(error, ModelBusy | PermanentModelError) or len(lost_keys) >= concurrency:
                stop_event.set()

    with ThreadPoolExecutor(concurrency) as executor:
        try:
            list(executor.map(run_call, keys))
        finally:
            stop_event.set()
    return result
