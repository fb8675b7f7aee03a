"""Keeps BLAS on one thread.

The engine's matrices are small, and idle BLAS threads spin: on a busy machine they cost ten times the work.
The thread count can also change the rounding of a sum, and with it a result.
"""

from contextlib import AbstractContextManager
from functools import cache

from threadpoolctl import ThreadpoolController


def limit_blas_threads() -> AbstractContextManager[object]:
    limiter: AbstractContextManager[object] = _get_controller().limit(limits=1, user_api="blas")
    return limiter


@cache
def _get_controller() -> ThreadpoolController:
    """Cached, because finding the loaded libraries takes milliseconds."""
    return ThreadpoolController()
