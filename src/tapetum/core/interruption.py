"""SIGTERM and Ctrl-C, put off until the work in hand is saved."""

import signal
import threading
from collections.abc import Iterator
from contextlib import contextmanager

SIGNALS = (signal.SIGINT, signal.SIGTERM)
EXIT_STATUS = 75  # sysexits.h's "try again"


class Interrupted(BaseException):
    """A stage saved its work and stopped, as it was asked to."""


@contextmanager
def deferring_signals() -> Iterator[threading.Event]:
    """Yield an event that the signals set. A second Ctrl-C stops at once."""
    asked = threading.Event()

    def note(number: int, _: object) -> None:
        asked.set()
        if number == signal.SIGINT:
            signal.signal(signal.SIGINT, signal.default_int_handler)

    is_main = threading.current_thread() is threading.main_thread()
    before = {number: signal.signal(number, note) for number in SIGNALS if is_main}
    try:
        yield asked
    finally:
        for number, handler in before.items():
            signal.signal(number, handler)
