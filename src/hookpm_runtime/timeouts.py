"""Calls a function for no longer than it is allowed."""

from __future__ import annotations

import _signal  # type: ignore[import-not-found]
import _thread

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any


class OutOfTime(BaseException):
    """Not an Exception, so that a handler's `except Exception` lets it through."""


def with_alarm(seconds: float, function: Callable[[], Any]) -> Any:
    """For the main thread on POSIX. A signal also interrupts a regex, which holds the GIL."""
    rang = []

    def ring(*_: object) -> None:
        rang.append(True)
        raise OutOfTime

    _signal.signal(_signal.SIGALRM, ring)
    _signal.setitimer(_signal.ITIMER_REAL, seconds, 0.2)  # again and again, if it is caught
    try:
        value = function()
    finally:
        _signal.setitimer(_signal.ITIMER_REAL, 0)
    if rang:
        raise OutOfTime
    return value


def in_thread(seconds: float, function: Callable[[], Any]) -> Any:
    """For Windows and for servers."""
    values, errors = [], []
    finished = _thread.allocate_lock()
    finished.acquire()

    def work() -> None:
        try:
            values.append(function())
        except BaseException as error:
            errors.append(error)
        finally:
            finished.release()

    thread = _thread.start_new_thread(work, ())
    if not finished.acquire(timeout=seconds):
        import ctypes

        # Or an endless loop would slow a server for good.
        ctypes.pythonapi.PyThreadState_SetAsyncExc(
            ctypes.c_ulong(thread), ctypes.py_object(OutOfTime)
        )
        raise OutOfTime
    if errors:
        raise errors[0]
    return values[0]


for_main_thread = with_alarm if hasattr(_signal, "setitimer") else in_thread
