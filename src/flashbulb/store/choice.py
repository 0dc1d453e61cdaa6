"""Turning the user's choice of store into one."""

import os
import re
from pathlib import Path

from platformdirs import user_data_path

from flashbulb.errors import ConfigError
from flashbulb.store.base import Store
from flashbulb.store.folder import FolderStore


def open_store(choice: Store | str | os.PathLike[str] | None) -> Store:
    if choice is None:
        return FolderStore(user_data_path("flashbulb", appauthor=False) / "store")
    if isinstance(choice, Store):
        return choice
    if not isinstance(choice, str | os.PathLike) or not os.fspath(choice).strip():
        raise ConfigError(f"The store cannot be {choice!r}. Name a folder.")
    if url := re.match(r"(\w{2,})://", os.fspath(choice)):  # the rest may hold a password
        raise ConfigError(f"There is no store for {url[1]}:// addresses. Name a folder.")
    return FolderStore(Path(choice))
