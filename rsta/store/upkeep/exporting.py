"""Writes the log as files that other programs read: one for each table, with nothing left compressed."""

import json
import zlib
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from typing import Any, BinaryIO, Literal, TypeAlias

import numpy as np
import sqlalchemy as sa

from rsta.core.errors import ConfigError, RequestError
from rsta.core.values import JsonObject, compact
from rsta.store import schema
from rsta.store.calls import as_meant
from rsta.store.damage import decoding, undamaged
from rsta.store.database import Database
from rsta.store.log import Log
from rsta.store.upkeep.copying import BATCH, Progress, row_counts

Format: TypeAlias = Literal["jsonl", "parquet"]

_LEFT_OUT = ("keys", "sign_ins", "sessions", "cancellations")
_TABLES = [table for table in schema.metadata.sorted_tables if table.name not in _LEFT_OUT]
_JSON = {"messages.body", "trajectories.memory", "slates.decision", "outcomes.report", "models.report"}
_JSON |= {"slates.features", "calls.parameters", "calls.context", "calls.reply", "approvals.request"}
_JSON |= {"memories.body", "hand_offs.body", "approvals.rules", "grants.terms"}


def export(database: Database, folder: Path, format: Format, progress: Progress) -> dict[str, int]:
    """The rows written, by table. All files show the log at one moment. Damaged rows are left out, and named."""
    paths = {table: folder / f"{table.name}.{format}" for table in _TABLES}
    if taken := next((path for path in paths.values() if path.exists()), None):
        raise RequestError(f"{taken} exists already. Name another folder; nothing was written.")
    log, write, done = Log(database), _write_lines if format == "jsonl" else _write_parquet, 0
    names = cache(lambda hash: json.loads(log.content(hash)))
    with database.scanning() as connection, _all_or_none(folder, paths.values()):
        counts = {name: rows for name, rows in row_counts(connection).items() if schema.metadata.tables[name] in paths}

        def batches(columns: list[sa.Column[Any]]) -> Iterator[list[JsonObject]]:
            nonlocal done
            table = columns[0].table
            for rows in connection.execute(sa.select(*map(as_meant, columns))).mappings().partitions(BATCH):
                readable = list(undamaged(connection, rows, lambda row: _readable(table, dict(row), names)))
                counts[table.name] -= len(rows) - len(readable)
                yield readable
                progress("Exporting rows", done := done + len(readable), sum(counts.values()))

        for table, path in paths.items():
            columns = [column for column in table.c if column.name not in ("link_hash", "announced")]
            path.touch(mode=0o600)
            with path.open("wb") as file:
                write(file, columns, batches(columns))
    return counts


@contextmanager
def _all_or_none(folder: Path, paths: Iterable[Path]) -> Iterator[None]:
    try:
        folder.mkdir(parents=True, exist_ok=True, mode=0o700)
        yield
    except BaseException as error:
        for path in paths if folder.is_dir() else ():
            path.unlink(missing_ok=True)
        if isinstance(error, OSError):
            raise ConfigError(f"{folder} cannot be written ({error.strerror}). Name another folder.") from None
        raise


def _readable(table: sa.Table, row: JsonObject, feature_names: Any) -> JsonObject:
    with decoding(table, "/".join(str(row[column.name]) for column in table.primary_key)):
        return _decoded(table.name, row, feature_names)


def _decoded(table: str, row: JsonObject, feature_names: Any) -> JsonObject:
    features = row.pop("features", None)
    for name, value in row.items():
        text = zlib.decompress(value).decode("utf-8", "replace") if isinstance(value, bytes) else value
        row[name] = json.loads(text) if text and f"{table}.{name}" in _JSON else text
    if features is not None:
        names = feature_names(row["decision"]["feature_names_hash"])
        columns = np.frombuffer(zlib.decompress(features), "<f2").reshape(len(names), len(row["decision"]["objects"]))
        row["features"] = dict(
            zip(names, np.where(np.isfinite(columns), columns, np.array(None)).tolist(), strict=True)
        )
    return row


def _write_lines(file: BinaryIO, columns: list[sa.Column[Any]], batches: Iterable[list[JsonObject]]) -> None:
    for rows in batches:
        file.write("".join(compact(row) + "\n" for row in rows).encode())


def _write_parquet(file: BinaryIO, columns: list[sa.Column[Any]], batches: Iterable[list[JsonObject]]) -> None:
    """JSON stays text, since its shape differs from row to row."""
    try:
        import pyarrow
        import pyarrow.parquet
    except ImportError:
        raise ConfigError("Parquet needs pyarrow. Install rsta with its extra `parquet`.") from None
    kinds: Mapping[type, str] = {int: "int64", float: "float64", bool: "bool"}
    shape = pyarrow.schema([(column.name, kinds.get(column.type.python_type, "string")) for column in columns])
    nested = [column.name for column in columns if f"{column.table.name}.{column.name}" in _JSON]
    with pyarrow.parquet.ParquetWriter(file, shape, compression="zstd") as writer:
        for rows in batches:
            flat = [row | {name: compact(row[name]) for name in nested if row[name] is not None} for row in rows]
            writer.write_table(pyarrow.Table.from_pylist(flat, shape))
