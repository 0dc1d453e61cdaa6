"""A database's URL, and its errors in words that never hold its password."""

import configparser
import hashlib
import os
import re
from contextlib import suppress
from pathlib import Path
from urllib.parse import unquote

import psycopg
from psycopg.conninfo import conninfo_to_dict

from flashbulb.errors import ConfigError, StoreAwayError, StoreError

_FORM = "Write it like postgresql://USER:PASSWORD@HOST:5432/DATABASE"
# Unless the URL says otherwise. They make a silent network an error within seconds.
_DEFAULTS = {
    "application_name": "flashbulb",
    "client_encoding": "utf8",
    "connect_timeout": "3",
    "keepalives_idle": "5",
    "keepalives_interval": "2",
    "keepalives_count": "3",
    "tcp_user_timeout": "10000",
}
WRITABLE = {"target_session_attrs": "read-write"}
# A failed connection has no code, so its words have to tell.
_REFUSALS = {
    "password|authentication": "Check the user and the password, in the URL or in PGPASSWORD.",
    'database ".*" does not exist': "Create it with `createdb`, or correct its name in the URL.",
    'role ".*" (does not exist|is not permitted)': "Create that user, or correct it in the URL.",
    "pg_hba": "Allow this machine and user in the server's pg_hba.conf.",
    "permission denied for database": "As its owner, GRANT CONNECT on it to this user.",
    "invalid .* value|certificate|does not support SSL": "Correct the URL's options.",
}
_GRANTS = (
    "Use the database's owner, or have the owner open it once and run: GRANT USAGE ON SCHEMA "
    "flashbulb TO this user, and GRANT ALL ON ALL TABLES and ALL SEQUENCES IN SCHEMA flashbulb."
)


_VARIABLES = {
    "host": "PGHOST",
    "hostaddr": "PGHOSTADDR",
    "port": "PGPORT",
    "dbname": "PGDATABASE",
    "user": "PGUSER",
}


def _from_environment() -> dict[str, str]:
    return {key: value for key, name in _VARIABLES.items() if (value := os.environ.get(name))}


def _from_service(given: dict[str, str]) -> dict[str, str]:
    if not (service := given.get("service") or os.environ.get("PGSERVICE")):
        return {}
    own = os.environ.get("PGSERVICEFILE") or Path("~/.pg_service.conf").expanduser()
    shared = Path(os.environ.get("PGSYSCONFDIR", "/etc/postgresql-common"), "pg_service.conf")
    for path in own, shared:
        services = configparser.ConfigParser(interpolation=None, strict=False)
        with suppress(configparser.Error, UnicodeError):  # libpq will say what is wrong with it
            services.read(path)
            if services.has_section(service):
                return dict(services[service])
    return {"host": f"service={service}"}


class Address:
    def __init__(self, url: str) -> None:
        head, at, _ = url.partition("://")[2].rpartition("@")
        # Else a part of the password would be taken for a host, and be named in errors.
        if at and re.search(r"[@/]", head) and not re.search(r"/[^@]*\?[^@]*=", head):
            raise ConfigError(
                "The store's URL has an @ or a / in its password or user. Write them as %40 and "
                "%2F, or leave the password out and set PGPASSWORD."
            )
        try:
            given = {key: str(value) for key, value in conninfo_to_dict(url).items()}
        except (psycopg.Error, ValueError):  # its message quotes the URL
            raise ConfigError(f"The store's URL cannot be read. {_FORM}, with % as %25.") from None
        if not re.fullmatch(r"[\d,]*", given.get("port", "")):
            raise ConfigError(f"The port in the store's URL is no number. {_FORM}.")
        named = " ".join(given.get(key, "") for key in ("user", "host", "dbname"))
        if re.search(r"[?&]|password=", named):
            raise ConfigError(
                f"The store's URL cannot be read. {_FORM}?OPTION=VALUE, with @ as %40."
            )
        self.options = _DEFAULTS | given
        self._secrets = {given.get("password"), head.partition(":")[2]} - {None, ""}
        # The environment and a service file choose a database as much as the URL does.
        meant = _from_environment() | _from_service(given) | given
        if "," in meant.get("host", "") + meant.get("hostaddr", ""):
            self.options = WRITABLE | self.options  # of several hosts, the primary
        place = meant.get("host", "localhost") + (f":{meant['port']}" if "port" in meant else "")
        place += f"({meant['hostaddr']})" if "hostaddr" in meant else ""
        self.shown = f"postgresql://{place}/{meant.get('dbname', meant.get('user', ''))}"
        self.key = hashlib.sha256(unquote(self.shown).encode()).hexdigest()[:16]
        """Names what this machine keeps for that database."""

    def __repr__(self) -> str:
        return self.shown

    def refusal(self, error: psycopg.Error) -> StoreError:
        """For a connection that failed."""
        cause = self._cause(error)
        if re.search("session is read-only|writable connection", str(error)):
            return self.read_only()
        for words, fix in _REFUSALS.items():
            if re.search(words, str(error)):
                return StoreError(f"{self.shown} refuses the connection: {cause}. {fix}")
        return StoreAwayError(
            f"{self.shown} cannot be reached: {cause}. Start it, or check its host and port."
        )

    def read_only(self) -> StoreAwayError:
        return StoreAwayError(
            f"{self.shown} is read-only. Make it writable, or name the primary if it is a replica."
        )

    def failure(self, error: psycopg.Error) -> StoreError:
        """For a statement that failed."""
        fixes: dict[type, str] = {
            psycopg.errors.InsufficientPrivilege: _GRANTS,
            psycopg.errors.LockNotAvailable: "Another process holds this person. Try again.",
            psycopg.errors.DiskFull: "Make room on the server's disk.",
        }
        fix = fixes.get(type(error), "See the server's log.")
        return StoreError(f"{self.shown}: {self._cause(error)}. {fix}")

    def _cause(self, error: psycopg.Error) -> str:
        cause = str(error).strip().partition("\n")[0]
        cause = re.split(r"failed: (?:FATAL: +)?", cause)[-1]
        for secret in self._secrets:
            cause = re.sub(rf"(?<!\w){re.escape(secret or '')}(?!\w)", "***", cause)
        return cause[:300].rstrip(".")
