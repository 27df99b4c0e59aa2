"""Fills and reads the feed reader's SQLite file, behind the back of its server, which makes the tables."""

import sqlite3
from contextlib import closing
from pathlib import Path

from rsta.core.values import JsonObject


def seed_feeds(path: Path, account: JsonObject) -> None:
    with closing(sqlite3.connect(path)) as database, database:
        database.execute("PRAGMA synchronous = OFF")
        for table in ("entries", "feeds", "categories"):
            database.execute(f"DELETE FROM {table}")
        database.executemany("INSERT INTO categories VALUES (?, ?)", account["categories"].items())
        for id, feed in account["feeds"].items():
            site = f"https://{''.join(filter(str.isalpha, feed['title'].lower()))}.example"
            database.execute(
                "INSERT INTO feeds (id, url, title, site_url, category_id, created_at) VALUES (?, ?, ?, ?, ?, ?)",
                (id, f"{site}/rss", feed["title"], site, feed["category"], "2025-03-01 09:00:00"),
            )
            for place, (title, text, read) in enumerate(feed["entries"], 1):
                url, day = f"{site}/{place}", f"2025-12-{20 - place} 08:00:00"
                database.execute(
                    "INSERT INTO entries (id, feed_id, guid, title, url, content, published, is_read, created_at) "
                    "VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)",
                    (10 * int(id) + place, id, url, title, url, text, day, read, day),
                )


def feed_records(path: Path) -> dict[str, JsonObject]:
    with closing(sqlite3.connect(path)) as database:
        records = {f"category/{id}": {"name": name} for id, name in database.execute("SELECT id, name FROM categories")}
        for id, category in database.execute("SELECT id, category_id FROM feeds"):
            records[f"feed/{id}"] = {"category": category}
        for id, feed, read in database.execute("SELECT id, feed_id, is_read FROM entries"):
            records[f"feed/{feed}"][f"read {id}"] = read
    return records
