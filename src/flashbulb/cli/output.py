"""Results go to standard output; progress and logs to standard error."""

import json
import logging
import re
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from flashbulb.errors import InputError
from flashbulb.serve.shapes import as_json

# Control characters and direction overrides: in users' text they would steer the terminal.
_UNSAFE = re.compile(r"[\x00-\x1f\x7f-\x9f\u2028\u2029\u202a-\u202e\u2066-\u2069]")


class Stopped(BaseException):
    """Ctrl-C or SIGTERM, on its way past click. For a live run, that is the normal end."""

    def __init__(self, status: int = 1) -> None:
        self.status = status


def plain(text: str) -> str:
    return _UNSAFE.sub(" ", text)


def say(line: str = "") -> None:
    sys.stdout.write(plain(line) + "\n")
    sys.stdout.flush()


def note(line: str) -> None:
    sys.stderr.write(plain(line) + "\n")
    sys.stderr.flush()


def fail_with(failures: Sequence[Exception]) -> None:
    """After work that went on past bad files: name each, and fail if there was one."""
    if failures:
        *others, last = dict.fromkeys(map(str, failures))
        for failure in others:
            note(f"Error: {failure}")
        raise InputError(last)


def say_json(value: object) -> None:
    sys.stdout.write(json.dumps(as_json(value), indent=2) + "\n")


class _Notes(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        note(("Warning: " if record.levelno >= logging.WARNING else "") + record.getMessage())


@contextmanager
def log_to_stderr() -> Iterator[None]:
    # The hub's client logs each retry, and our error says the same once.
    logging.getLogger("huggingface_hub.utils._http").setLevel(logging.ERROR)
    logger, handler = logging.getLogger("flashbulb"), _Notes()
    level = logger.level
    logger.setLevel(logging.INFO)
    logger.addHandler(handler)
    try:
        yield
    finally:
        logger.removeHandler(handler)
        logger.setLevel(level)
