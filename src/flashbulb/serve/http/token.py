"""The token of a server that was given none, in a file that only its owner can read."""

import os
import secrets
from contextlib import suppress
from html import escape
from pathlib import Path

from platformdirs import user_config_path

from flashbulb.errors import ConfigError


def token_file() -> Path:
    given = os.environ.get("FLASHBULB_TOKEN_FILE")
    return Path(given).expanduser() if given else user_config_path("flashbulb", False) / "token"


def own_token() -> str:
    """It stays the same from run to run, so that programs and browsers stay signed in."""
    path = token_file()
    try:
        path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        with suppress(FileNotFoundError):
            if _is_private(path) and (token := path.read_text("ascii", "replace").strip()):
                return token
        _write(path, token := secrets.token_urlsafe())  # anew, if others may have read it
    except OSError as error:
        raise ConfigError(
            f"The server's token cannot be kept in {path}: {error.strerror}. "
            "Set FLASHBULB_TOKEN to a secret, or FLASHBULB_TOKEN_FILE to another place."
        ) from error
    return token


def opener(link: str) -> str:
    """The address of a file that leads to the link. Any account can read a command line."""
    path = token_file().with_name("open.html")
    path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    _write(path, f'<meta http-equiv="refresh" content="0;url={escape(link)}">')
    return path.absolute().as_uri()


def _is_private(path: Path) -> bool:
    found = path.stat()
    return os.name == "nt" or (found.st_uid == os.getuid() and not found.st_mode & 0o077)


def _write(path: Path, text: str) -> None:
    draft = path.with_name(f".{path.name}.{secrets.token_hex(4)}")
    with os.fdopen(os.open(draft, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o600), "w") as file:
        file.write(text)
    draft.replace(path)
