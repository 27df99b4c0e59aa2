"""Where the log lives, how it is created, and which files are not taken for one."""

import re
import sqlite3
import stat
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest
from alembic.command import upgrade
from alembic.script import ScriptDirectory
from harness import TASK, rows

import rsta
from rsta.store.database import HEAD, MIGRATIONS, Database


def run_sql(path, script):
    with closing(sqlite3.connect(path)) as connection:
        connection.executescript(script)


def files(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


def test_revisions_count_up_to_head_so_that_a_newer_one_can_be_told():
    revisions = [script.revision for script in ScriptDirectory(str(MIGRATIONS)).walk_revisions()]
    assert revisions == [f"{number:04}" for number in range(int(HEAD), 0, -1)]


@pytest.mark.parametrize("journal", ["WAL", "DELETE"])
def test_a_log_from_a_newer_version_is_refused_and_left_untouched(state, journal):
    Database(state / "rsta.sqlite").close()
    run_sql(state / "rsta.sqlite", f"UPDATE alembic_version SET version_num = '9999'; PRAGMA journal_mode={journal}")
    before = files(state)

    with pytest.raises(rsta.StoreError, match=r"rsta\.sqlite has format 9999, from a newer rsta\. Upgrade rsta"):
        rsta.load()
    assert files(state) == before


def test_a_file_that_is_no_database_is_refused_and_left_untouched(state):
    state.mkdir()
    (state / "rsta.sqlite").write_text("Notes that someone kept here.\n" * 50)
    before = files(state)

    with pytest.raises(rsta.StoreError, match=r"rsta\.sqlite cannot be used .*not a database.* Move it away"):
        rsta.load()
    assert files(state) == before


@pytest.mark.parametrize(
    "script",
    [
        "CREATE TABLE invoices (id)",
        "CREATE TABLE alembic_version (version_num); INSERT INTO alembic_version VALUES ('0001')",
    ],
    ids=["plain", "with migrations of its own"],
)
def test_the_database_of_another_program_is_refused_and_left_untouched(tmp_path, monkeypatch, script):
    run_sql(tmp_path / "billing.db", script)
    monkeypatch.setenv("RSTA_DATABASE_URL", f"sqlite:///{tmp_path / 'billing.db'}")
    before = files(tmp_path)

    with pytest.raises(rsta.StoreError, match=r"billing\.db is another program's database"):
        rsta.load()
    assert files(tmp_path) == before


def test_a_data_folder_that_cannot_be_made_is_named(state):
    state.write_text("a file")
    with pytest.raises(rsta.StoreError, match=f"Cannot keep state in {re.escape(str(state))} .* Set RSTA_DATA_DIR"):
        rsta.load()


def test_only_its_owner_can_read_the_log(service, state):
    service.rank_actions(TASK)
    modes = {path.name: stat.S_IMODE(path.stat().st_mode) for path in (state, *state.iterdir())}
    assert modes == {"state": 0o700, "rsta.sqlite": 0o600, "rsta.sqlite-wal": 0o600, "rsta.sqlite-shm": 0o600}


def test_the_database_url_wins_over_the_data_folder(tmp_path, state, monkeypatch):
    elsewhere = tmp_path / "with space"
    monkeypatch.setenv("RSTA_DATABASE_URL", f"sqlite:///{elsewhere}/rsta.sqlite")
    with rsta.load() as service:
        slate = service.rank_actions(TASK)

    assert rows(elsewhere, "SELECT id FROM slates") == [(slate.slate_id,)]
    assert not state.exists()


@pytest.mark.parametrize(
    "url",
    ["sqlite://", "sqlite:///:memory:", "mysql://ann:hunter2@/rsta", "postgres://ann:x@hunter2@db/rsta", "rsta.sqlite"],
)
def test_a_url_of_no_usable_database_is_refused_without_being_quoted(monkeypatch, url):
    monkeypatch.setenv("RSTA_DATABASE_URL", url)
    with pytest.raises(rsta.StoreError, match="RSTA_DATABASE_URL must name an SQLite file") as refused:
        rsta.load()
    assert "hunter2" not in str(refused.value)


def test_threads_can_create_logs_at_the_same_time(tmp_path, monkeypatch):
    monkeypatch.setattr("alembic.command.upgrade", upgrade)  # not the copy that other tests get
    folders = [tmp_path / str(number // 3) for number in range(12)]
    with ThreadPoolExecutor(len(folders)) as pool:
        for database in list(pool.map(lambda folder: Database(folder / "rsta.sqlite"), folders)):
            database.close()
    assert [rows(folder, "SELECT version_num FROM alembic_version") for folder in folders] == [[(HEAD,)]] * 12
