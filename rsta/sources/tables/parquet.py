"""Rows from a Parquet file."""

from collections.abc import Iterator
from typing import Any

from rsta.core.errors import ConfigError
from rsta.core.files.decoding import MEGABYTE
from rsta.core.values import JsonObject, shorten
from rsta.sources.tables.grid import MAX_BYTES, Grid


def read_parquet(data: bytes, name: str) -> Grid:
    """Reads a Parquet file. It needs the `parquet` extra."""
    try:
        import pyarrow
        import pyarrow.parquet
    except ImportError:
        raise ConfigError(
            f'{name} is a Parquet file. Install rsta with its parquet extra (pip install ".[parquet]"), '
            "or save the table as CSV."
        ) from None
    grid = Grid(name, "row")
    try:
        file = pyarrow.parquet.ParquetFile(pyarrow.BufferReader(data))
        for title in file.schema_arrow.names:
            grid.add_column(title)
        grid.add_records(enumerate(_records(file, list(grid.columns), name), 1))
    except (pyarrow.ArrowException, OSError, ValueError, OverflowError) as error:
        raise ConfigError(
            f"{name} cannot be read as Parquet ({shorten(str(error), 120)}). Export it again, or save it as CSV."
        ) from None
    return grid


def _records(file: Any, names: list[str], name: str) -> Iterator[JsonObject]:
    unpacked = 0
    for batch in file.iter_batches(batch_size=2_048, use_threads=False):
        unpacked += batch.nbytes
        if unpacked > MAX_BYTES:
            raise ConfigError(
                f"{name} holds more than the limit of {MAX_BYTES // MEGABYTE} MB, counted unpacked. "
                "Leave out what is not needed."
            )
        for values in zip(*map(_values, batch.columns), strict=True):
            yield dict(zip(names, values, strict=True))


def _values(column: Any) -> list[object]:
    import pyarrow

    if pyarrow.types.is_float32(column.type):
        # By way of its shortest text, so that 0.3 does not become 0.30000001 and pass a rule's `> 0.3`.
        column = column.cast(pyarrow.string()).cast(pyarrow.float64())
    elif pyarrow.types.is_timestamp(column.type) and column.type.unit == "ns":
        column = column.cast(pyarrow.timestamp("us", column.type.tz), safe=False)
    return list(column.to_pylist(maps_as_pydicts="strict"))
