"""A PostgreSQL server of the tests' own, on loopback."""

import os
import shutil
import subprocess
import tempfile
import uuid
from pathlib import Path

from servers import free_port

PASSWORD = "s3cret-word"


def find_postgres():
    """The folder of its programs. Debian leaves them off the path."""
    found = [shutil.which("initdb"), *sorted(Path("/usr/lib/postgresql").glob("*/bin/initdb"))]
    return next((Path(program).parent for program in found if program), None)


class Postgres:
    def __init__(self, programs):
        self._programs = programs
        self.port = free_port()
        self._running = False

    def __enter__(self):
        self.folder = Path(tempfile.mkdtemp())
        (self.folder / "password").write_text(PASSWORD)
        self._as = {}
        if os.name == "posix" and os.getuid() == 0:  # it refuses to run as root
            self._as = {"user": 65534, "group": 65534, "extra_groups": []}
            for path in (self.folder, self.folder / "password"):
                os.chown(path, 65534, 65534)
        options = "-U owner -A scram-sha-256 --pwfile password -E UTF8 --no-locale --no-sync"
        self._run("initdb", *options.split())
        with (self.folder / "data/postgresql.conf").open("a") as settings:
            settings.write(f"port = {self.port}\nlisten_addresses = '127.0.0.1'\n")
            settings.write("unix_socket_directories = ''\n")
        self.start()
        return self

    def __exit__(self, *_):
        self.stop()
        shutil.rmtree(self.folder)

    def start(self):
        if not self._running:
            self._run("pg_ctl", "start", "--wait", "--log", "log")
            self._running = True

    def stop(self, mode="immediate"):
        """By default as in a crash."""
        if self._running:
            self._run("pg_ctl", "stop", "--wait", "--mode", mode)
            self._running = False

    def url(self, name, user="owner", password=PASSWORD):
        return f"postgresql://{user}:{password}@127.0.0.1:{self.port}/{name}"

    def new_database(self):
        name = f"test_{uuid.uuid4().hex}"
        sql(self.url("postgres"), f"CREATE DATABASE {name}")
        return self.url(name)

    def _run(self, program, *arguments):
        command = [self._programs / program, "-D", "data", *arguments]
        subprocess.run(command, cwd=self.folder, check=True, stdout=subprocess.DEVNULL, **self._as)


def rows_of(url):
    """All that its tables hold, as text."""
    tables = sql(url, "SELECT tablename FROM pg_tables WHERE schemaname = 'flashbulb'")
    return str([sql(url, f"SELECT * FROM flashbulb.{table}") for (table,) in tables])


def sql(url, statement):
    import psycopg

    with psycopg.connect(url, autocommit=True) as connection:
        cursor = connection.execute(statement)
        return cursor.fetchall() if cursor.description else None
