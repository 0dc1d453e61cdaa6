"""The exceptions. Each message is one line that names the cause and the fix."""

import json
from collections.abc import Iterator
from contextlib import contextmanager


class FlashbulbError(Exception):
    """The base of every error that flashbulb raises on purpose."""


class InputError(FlashbulbError, ValueError):
    """A picture, recording, affect, time or person id cannot be used as it is."""


class FaceInDoubtError(InputError):
    """A face may not be that person's. `finding` is the message without its advice."""

    def __init__(self, finding: str, advice: str) -> None:
        super().__init__(f"{finding} {advice}")
        self.finding = finding


class NotFoundError(InputError):
    """There is no such person or scene."""


class UnknownPersonError(NotFoundError):
    """There is no such person. Its message may suggest another's id."""


class ConsentError(FlashbulbError):
    """Nothing may be stored for this person now."""


class ErasedError(ConsentError):
    """This person was erased, and has not been enrolled or given consent since."""


class ConfigError(FlashbulbError, ValueError):
    """A setting is unknown, out of range, or forbids what was asked."""


class StoreError(FlashbulbError):
    """The store cannot be read or written."""


class StoreAwayError(StoreError):
    """The database cannot be reached for now."""


class NoSpaceError(StoreError):
    """The disk has less free than the settings ask for."""


class ModelError(FlashbulbError):
    """A model gave no usable answer."""

    status: int | None = None
    """That of a server's response, if it came to one."""


class ModelUnavailableError(ModelError):
    """A model cannot be fetched, loaded or reached, whatever the input."""

    retry_after: float | None = None
    """The seconds for which a server asked to be left alone."""


class SoulError(FlashbulbError):
    """A soul cannot take a perception, or its processor or a process broke a rule."""


class SoulTimeoutError(SoulError, TimeoutError):
    """A processor, process or tool ran past its time limit."""


@contextmanager
def needs_extra(extra: str) -> Iterator[None]:
    """Around the imports of a module that is no use without them."""
    try:
        yield
    except ImportError as error:
        raise ImportError(f"{error}. To get it, {install_hint(extra)}.", name=error.name) from error


def install_hint(extra: str) -> str:
    """How to get an extra: from where flashbulb itself came, because it is not on PyPI."""
    from importlib.metadata import PackageNotFoundError, distribution

    try:
        origin = json.loads(distribution("flashbulb").read_text("direct_url.json") or "")
        url = origin["url"]
    except (PackageNotFoundError, ValueError, KeyError):
        return f'run pip install ".[{extra}]" in a flashbulb checkout'
    if "dir_info" in origin:
        flag = "-e " if origin["dir_info"].get("editable") else ""
        return f'run pip install {flag}".[{extra}]" in your flashbulb checkout'
    if kept_in := origin.get("vcs_info"):
        url = url.replace("file:///", "file://localhost/")  # older pips want a host here
        url = f"{kept_in['vcs']}+{url}@{kept_in['commit_id']}"
    return f'run pip install "flashbulb[{extra}] @ {url}"'
