"""Opening a site's database, bringing it up to date, and transactions on it."""

import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from typing import Any

from sqlalchemy import URL, Connection, create_engine, event, inspect, text
from sqlalchemy.exc import DatabaseError, IntegrityError
from sqlalchemy.orm import Session

from core import CheckpointError
from core.records.seals import Seals

REVISION = "0001"  # the newest migration; knowing it saves importing Alembic at every start
MIGRATIONS = Path(__file__).with_name("migrations")
LOCK_WAIT_S = 5
SCRUB_WAIT_S = 0.5  # writers wait meanwhile


class RecordsError(CheckpointError):
    """The database is locked, full or damaged. Nothing of the transaction was stored."""


class Database:
    def __init__(self, path: Path, create: bool = False) -> None:
        if not create and not path.exists():
            raise RecordsError(f"{path} is missing. Restore it, or run `checkpoint init` to start an empty one")
        self._path, self._seals = path, Seals(path.with_name("keys"))
        self._engine = create_engine(
            URL.create("sqlite", database=str(path)),
            connect_args={"timeout": LOCK_WAIT_S},
            hide_parameters=True,
            max_overflow=-1,
        )
        event.listen(self._engine, "connect", _configure)
        event.listen(self._engine, "begin", _begin)
        self._writer = self._engine.execution_options(writes=True)
        self._migrate()

    @contextmanager
    def read(self) -> Iterator[Session]:
        """One consistent view, which holds up no writer."""
        with self._explained(), Session(self._engine, info={"seals": self._seals}) as session:
            yield session

    @contextmanager
    def write(self, commit: bool = True) -> Iterator[Session]:
        """Committed on leaving. Writers take turns, so what is read here cannot change before the commit."""
        with self._explained(), Session(self._writer, expire_on_commit=False, info={"seals": self._seals}) as session:
            yield session
            if commit:
                session.commit()
                if head := session.info.get("audit_head"):
                    self._seals.anchor(head)

    def scrub(self) -> bool:
        """Empty SQLite's log, which still holds what was deleted. An open reader makes this fail."""
        with suppress(sqlite3.OperationalError), closing(sqlite3.connect(self._path, SCRUB_WAIT_S)) as connection:
            busy, _, _ = connection.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchone()
            return not busy
        return False

    def copy_to(self, path: Path) -> None:
        """One moment's state, while writers go on."""
        with self._explained(), self._engine.execution_options(bare=True).connect() as connection:
            connection.exec_driver_sql("VACUUM INTO ?", (str(path),))

    def close(self) -> None:
        self._engine.dispose()

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except IntegrityError:
            raise  # a fault in the code, not in the site
        except DatabaseError as error:
            raise RecordsError(f"Cannot use {self._path}: {error.orig}") from None

    def _migrate(self) -> None:
        with self.read() as session:
            versioned = inspect(session.connection()).has_table("alembic_version")
            if versioned and session.scalar(text("SELECT version_num FROM alembic_version")) == REVISION:
                return
        from alembic import command, config, util

        settings = config.Config()
        settings.set_main_option("script_location", str(MIGRATIONS).replace("%", "%%"))
        with self.write() as session:
            settings.attributes["connection"] = session.connection()
            try:
                command.upgrade(settings, "head")
            except util.CommandError:
                raise RecordsError(f"{self._path} was written by a newer Checkpoint. Upgrade this one") from None


def _configure(connection: sqlite3.Connection, _: Any) -> None:
    connection.isolation_level = None  # _begin starts transactions; the driver would start them too late
    for pragma in ("journal_mode=WAL", "synchronous=FULL", "foreign_keys=ON", "secure_delete=ON"):
        connection.execute(f"PRAGMA {pragma}")


def _begin(connection: Connection) -> None:
    options = connection.get_execution_options()
    if not options.get("bare"):
        connection.exec_driver_sql("BEGIN IMMEDIATE" if options.get("writes") else "BEGIN")
