"""The server's log, whose size does not depend on what callers send."""

import logging
import threading
from collections import Counter
from collections.abc import Callable

MAX_REPEATS = 5
MAX_MESSAGES = 60
MAX_CHARACTERS = 4000
PERIOD_SECONDS = 60


class BoundedLog(logging.Handler):
    """Writes a limited number of messages in each period, and then counts those that it left out.

    Repeats have their own limit, so that a stream of bad requests cannot hide a hook's failure.
    """

    def __init__(self, write: Callable[[str], None]) -> None:
        super().__init__()
        self._write = write
        self._written: Counter[str] = Counter()
        self._left_out = 0

    def emit(self, record: logging.LogRecord) -> None:
        if not self._written:
            timer = threading.Timer(PERIOD_SECONDS, self.flush)
            timer.daemon = True
            timer.start()
        # In asyncio's messages, the later lines differ with each connection.
        subject = str(record.msg).partition("\n")[0]
        if self._written[subject] >= MAX_REPEATS or self._written.total() >= MAX_MESSAGES:
            self._left_out += 1
            return
        self._written[subject] += 1
        text = self.format(record)
        if len(text) > MAX_CHARACTERS:  # A traceback has its cause at the end.
            text = f"{text[: MAX_CHARACTERS // 2]} ... {text[-MAX_CHARACTERS // 2 :]}"
        self._write(text)

    def flush(self) -> None:
        """End the period. `logging` also calls this when the process exits."""
        assert self.lock
        with self.lock:
            if self._left_out:
                self._write(f"Messages left out of the log in the last minute: {self._left_out}.")
            self._written.clear()
            self._left_out = 0
