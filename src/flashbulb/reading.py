"""Reading files, text and JSON as people save them, within the limits."""

import json
import os
import re
import select
import stat
from pathlib import Path
from typing import Any

from flashbulb.errors import InputError
from flashbulb.limits import JSON_DEPTH, PIPE_SECONDS, check_bytes

# A string need not be closed, so that no match can fail and be tried again further on.
_JSON_MARK = re.compile(r'"[^"\\]*(?:\\.[^"\\]*)*"?|[\[\]{}]', re.DOTALL)


def check_file(path: Path, most: int | None = None) -> None:
    """Before it is opened: a pipe could block there, and a device could go on for ever."""
    status = path.stat()
    if not stat.S_ISREG(status.st_mode) and not stat.S_ISDIR(status.st_mode):
        raise InputError(f"{path} is a pipe or a device. Use an ordinary file.")
    if most is not None:
        check_bytes(path, status.st_size, most)


def read_file_or_pipe(path: Path, most: int) -> bytes:
    check_bytes(path, (status := path.stat()).st_size, most)
    is_pipe = os.name == "posix" and stat.S_ISFIFO(status.st_mode)
    at_once = os.O_NONBLOCK if is_pipe else 0  # or opening waits for a writer, for ever
    with open(path, "rb", opener=lambda name, flags: os.open(name, flags | at_once)) as file:
        silent = is_pipe and not select.select([file], [], [], PIPE_SECONDS)[0]
        if is_pipe:
            os.set_blocking(file.fileno(), True)  # a slow writer is waited for
        data = file.read(most + 1)
    if silent and not data:
        raise InputError(f"Nothing writes to the pipe {path}. Start its writer first.")
    check_bytes(path, len(data), most)
    return data


def check_nesting(text: str, start: int = 0) -> None:
    """Of the one JSON value at `start`, without decoding it."""
    depth = 0
    for mark in _JSON_MARK.finditer(text, start):
        first = text[mark.start()]
        depth += (first in "[{") - (first in "]}")
        if depth > JSON_DEPTH:
            raise InputError(f"The JSON nests more than {JSON_DEPTH} deep. Flatten it.")
        if depth <= 0:
            return


def read_json(data: bytes | str) -> Any:
    """Its errors never quote the data, which may hold what someone said."""
    try:
        if not isinstance(data, str):
            data = data.decode(json.detect_encoding(data), "surrogatepass")
        if data.count("[") + data.count("{") > JSON_DEPTH:
            check_nesting(data)
        return json.loads(data)
    except InputError:
        raise
    except ValueError as error:
        other = "not UTF-8" if isinstance(error, UnicodeError) else "a number is too long"
        cause = getattr(error, "msg", other)
        raise InputError(f"It is not JSON ({cause}). Write valid JSON, in UTF-8.") from None


def read_text(path: Path, max_bytes: int) -> str:
    """A file in UTF-8, UTF-16 or Windows-1252, with plain newlines."""
    from ftfy import guess_bytes

    try:
        text, _ = guess_bytes(read_file_or_pipe(path, max_bytes))
    except OSError as error:
        raise unreadable(path, error) from error
    except UnicodeError:
        text = "\0"
    if "\0" in text:
        raise InputError(f"{path} is not a text file. Save it as plain text in UTF-8.")
    return re.sub(r"\r\n?", "\n", text).lstrip("\ufeff")


def unreadable(path: Path, error: OSError) -> InputError:
    return InputError(f"Cannot read {path}: {error.strerror}. Check the path and its permissions.")
