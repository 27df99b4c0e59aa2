"""Reads items from a table or a query."""

import html
from dataclasses import dataclass, replace
from datetime import date
from pathlib import Path

from rsta.candidates.items.columns import USUAL_NAMES, Columns, usual
from rsta.candidates.items.shop_exports import ShopExport, rewrite_export
from rsta.config.sources import SourceConfig
from rsta.core.errors import ConfigError, did_you_mean
from rsta.core.text.markup import without_tags
from rsta.core.tools import SetAside
from rsta.core.values import JsonObject, shorten
from rsta.sources.tables.grid import MissingKeysError
from rsta.sources.tables.tables import Table, column_name, read_grid, typed_table

MAX_TEXT = 600


@dataclass(frozen=True)
class Items:
    """The items read from one source, and the rows that were skipped."""

    rows: list[JsonObject]
    """Each with `id` and `title`, and without its blank cells."""
    columns: Columns
    skipped: list[SetAside]
    dated: bool = False
    """Some price holds only on the day for which it was read."""


def read_items(source: SourceConfig, folder: Path, today: date) -> Items:
    """Reads a source's items, priced as of `today`. Raises ConfigError."""
    chosen = {role: column_name(name) for role in USUAL_NAMES if (name := getattr(source, role))}
    private = [column_name(name) for name in source.private or ()]
    table, key, export = _table(source, folder, chosen, today)
    if export:
        chosen, private = export.roles, [*private, *export.private]
    where = str(source.items or "The items query")
    for name in (*chosen.values(), *private):
        if name not in table.columns:
            known = ", ".join(table.columns[:30])
            raise ConfigError(f"{where} has no column {name!r}.{did_you_mean(name, table.columns)} It has {known}.")
    columns = replace(
        Columns.among(table.columns, chosen | {"id": key}, private),
        taken_by=source.taken_by,
        quantity=source.quantity,
        allows_unchecked=source.unchecked == "allow",
    )
    title = chosen.get("title") or usual("title", table.columns)
    if title is None:
        raise ConfigError(
            f"{where} has no title column. Name one with `title:`; it has {', '.join(table.columns[:30])}."
        )
    if columns.price and (odd := next((r for r in table.rows if isinstance(r[columns.price], str)), None)):
        raise ConfigError(
            f"{where}: the prices are not all numbers (see {shorten(odd[key], 40)}), so no budget could be kept. "
            "Correct them, or name another column with `price:`."
        )
    kept: dict[str, JsonObject] = {}
    skipped = list(table.skipped)
    for at, line in enumerate(table.lines):
        # Rows are replaced in place, since a second copy of a million would not fit in memory.
        row = table.rows[at] = _item(table.rows[at], key, title)
        if kept.setdefault(row["id"], row) != row:
            skipped.append(
                SetAside(
                    f"line {line}", f"an earlier row has the id {shorten(row['id'], 60)}, and is served", collision=True
                )
            )
    return Items(list(kept.values()), columns, skipped, dated=bool(export and export.dated))


def _table(
    source: SourceConfig, folder: Path, chosen: dict[str, str], today: date
) -> tuple[Table, str, ShopExport | None]:
    """The table, the name of its id column, and what it was if it was a shop's export."""
    text = [chosen.get("title", ""), chosen.get("permission", ""), *USUAL_NAMES["title"], *USUAL_NAMES["id"]]
    complaint = ""
    for key in [chosen["id"]] if "id" in chosen else USUAL_NAMES["id"]:
        try:
            if source.items:
                grid = read_grid(source.items, [key], source.sheet)
                if export := rewrite_export(grid, chosen, today):
                    own = export.roles["id"]
                    return typed_table(grid, [own], [*text, *export.text], source.decimal), own, export
                return typed_table(grid, [key], text, source.decimal), key, None

            from rsta.sources.tables.sql import read_query

            url, query = source.url or "", source.sql or ""
            return read_query(url, query, folder=folder, keys=[key], text=text, decimal=source.decimal), key, None
        except MissingKeysError as error:
            complaint = complaint or str(error)
    raise ConfigError(f"{complaint} Name the items' id column with `id:`.")


def _item(row: JsonObject, key: str, title: str) -> JsonObject:
    item = {"id": row[key], "title": row[key]}
    for name, value in row.items():
        if value is not None and name not in ("id", "title"):
            item[name] = plain_text(value) if isinstance(value, str) and name != key else value
    if row[title] and title != key:
        item["title"] = plain_text(row[title])
        if title != "title":
            del item[title]
    return item


def plain_text(text: str) -> str:
    """A cell's text without HTML, of at most `MAX_TEXT` characters."""
    if "&" in text:
        text = html.unescape(text[:200_000])  # first, since some shops export their tags escaped
    if "<" in text:
        text = without_tags(text, 20_000)
    elif len(text) <= MAX_TEXT and "\n" not in text:
        return text
    return shorten(text, MAX_TEXT)
