"""Tables as a disposable SQLite file, for Datasette or any SQL tool."""

from collections.abc import Mapping
from contextlib import closing
from itertools import chain, islice
from pathlib import Path
from sqlite3 import Connection

from sqlite_utils import Database

from .sheets import Columns

_VALUES = 999
"""As many as any SQLite takes in one statement."""


def write_database(path: Path, tables: Mapping[str, Columns]) -> None:
    """Column types come from the values, so that the id `007` stays text."""
    with closing(Database(path, execute_plugins=False)) as db, db.atomic():
        for name, columns in tables.items():
            types = {
                column: next((type(v) for v in values if v is not None), str) for column, values in columns.items()
            }
            db.create_table(name, types)
            _insert(db.conn, name, columns)


def _insert(connection: Connection, name: str, columns: Columns) -> None:
    """Many rows to a statement, since each statement has a cost of its own."""
    width, rows = len(columns), zip(*columns.values(), strict=True)
    marks = f"({', '.join('?' * width)})"
    while values := list(chain.from_iterable(islice(rows, max(_VALUES // width, 1)))):
        connection.execute(f'INSERT INTO "{name}" VALUES {", ".join([marks] * (len(values) // width))}', values)
