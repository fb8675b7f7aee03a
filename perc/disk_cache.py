"""A key-value store in one SQLite file, for results that are slow or cost money to compute."""

import sqlite3
import threading
from pathlib import Path

from perc.errors import InvalidInput


class DiskCache:
    """Thread-safe. With `directory` None, the cache lives in memory."""

    def __init__(self, directory: str | Path | None, name: str) -> None:
        path = ":memory:" if directory is None else Path(directory, f"{name}.sqlite")
        self._lock = threading.Lock()
        try:
            if directory is not None:
                Path(directory).mkdir(mode=0o700, parents=True, exist_ok=True)
            self._connection = sqlite3.connect(path, timeout=60, check_same_thread=False)
            self._connection.execute("CREATE TABLE IF NOT EXISTS entries (key TEXT PRIMARY KEY, value BLOB)")
        except (OSError, sqlite3.Error) as error:
            raise InvalidInput(f"cannot open the cache {path}: {error}") from None

    def get_value(self, key: str) -> bytes | None:
        with self._lock:
            row = self._connection.execute("SELECT value FROM entries WHERE key = ?", (key,)).fetchone()
        return None if row is None else bytes(row[0])

    def store_value(self, key: str, value: bytes) -> None:
        with self._lock, self._connection:
            self._connection.execute("INSERT OR REPLACE INTO entries VALUES (?, ?)", (key, value))

    def close(self) -> None:
        self._connection.close()
