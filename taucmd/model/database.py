"""Opening, checking and migrating a project's SQLite file.

Home directories are NFS or Lustre, where WAL mode is unsafe. So this keeps SQLite's rollback
journal, and makes transactions short and writers wait their turn.
"""

import os
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from sqlalchemy import Connection, NullPool, create_engine
from sqlalchemy.exc import DBAPIError

from taucmd.errors import TauError, say
from taucmd.model import tables
from taucmd.model.connection import connect

MIGRATIONS = "taucmd.migrations:."


class Database:
    def __init__(self, path: Path) -> None:
        self.path = path
        self._engine = create_engine("sqlite://", creator=self._connect, poolclass=NullPool)

    def _connect(self) -> sqlite3.Connection:
        return connect(str(self.path))

    @contextmanager
    def transaction(self, write: bool, foreign_keys: bool = True) -> Iterator[Connection]:
        """All or nothing. A writer locks at once, as two that first read would deadlock."""
        try:
            with self._engine.begin() as connection:
                connection.exec_driver_sql(f"PRAGMA foreign_keys = {int(foreign_keys)}")
                connection.exec_driver_sql("BEGIN IMMEDIATE" if write else "BEGIN")
                yield connection
        except DBAPIError as error:
            raise self._explain(str(error.orig)) from None

    def _explain(self, cause: str) -> TauError:
        if "locked" in cause:
            fix = "Another tau command holds it; try again when that has ended."
        elif "readonly" in cause and os.access(self.path.parent, os.W_OK):
            fix = f"To share the project, its owner can run: chmod -R g+w {self.path.parent}"
        elif any(words in cause for words in ("readonly", "unable to open", "disk is", "I/O")):
            fix = "Check the folder's permissions and free space, or work in a copy of it."
        else:
            fix = (
                "The database is damaged. Restore it from a backup; or move it away, and the next "
                "command rebuilds it from the trials' folders."
            )
        return TauError(f"cannot use {self.path}: {cause}. {fix}")

    def create(self) -> None:
        self.path.touch()
        with self.transaction(write=True) as connection:
            _upgrade(connection)

    def bring_up_to_date(self) -> None:
        with self.transaction(write=False) as connection:
            if _revision(connection) == tables.REVISION:
                return
        # A migration that rebuilds a table must not set off the cascades.
        with self.transaction(write=True, foreign_keys=False) as connection:
            revision = _revision(connection)
            if revision == tables.REVISION:
                return
            if not revision or revision > tables.REVISION:
                raise TauError(
                    f"{self.path} has format '{revision}', from a newer taucmd; this one reads up "
                    f"to '{tables.REVISION}'. Upgrade taucmd to open it."
                )
            backup = self.path.with_name(f"{self.path.name}.{revision}.backup")
            with closing(self._connect()) as source, closing(sqlite3.connect(backup)) as copy:
                source.backup(copy)
            _upgrade(connection)
        say(f"Upgraded the project to format {tables.REVISION}. The old database is {backup}")


def _revision(connection: Connection) -> str | None:
    return connection.exec_driver_sql("SELECT version_num FROM alembic_version").scalar()


def _upgrade(connection: Connection) -> None:
    from alembic import command
    from alembic.config import Config

    config = Config(attributes={"connection": connection})
    config.set_main_option("script_location", MIGRATIONS)
    command.upgrade(config, tables.REVISION)
