"""The recorder, on the reference git server, and the committed material that the bundled model learns from."""

import gzip
import json
import re
from contextlib import closing

import pytest
from anyio.from_thread import start_blocking_portal

from training import scripts
from training.recorder import commands, recording, services
from training.recorder.episodes import Episode, moves_of, tasks_of
from training.recorder.services import SERVICES, Service

# The scratch folder's name goes into the commit, so each start gives it another hash.
NOTES = """
about: A repository with one commit.
programs: [git]
setup: |
  git init -qb main
  echo "$ROOT" > place.txt
  git add .
  git -c user.name=Test -c user.email=test@example.com commit -qm "Note the place"
servers:
  git: exec python -m mcp_server_git --repository "$ROOT"
"""
REPO = {"repo_path": "/home/user/notes"}
HASH = re.compile(r"[0-9a-f]{40}")
TIME = re.compile(r"\d{4}-\d\d-\d\d[ T][\d:]+")


@pytest.fixture
def notes(tmp_path, monkeypatch):
    monkeypatch.setattr(services, "SERVICES", tmp_path)
    monkeypatch.setattr(services, "CACHE", tmp_path / "cache")
    monkeypatch.setattr(recording, "RUNS", tmp_path / "runs")
    tasks = [
        {"id": "t1", "task": "Show me that commit", "answer": "The newest"},
        {"id": "t2", "task": "Switch to the draft branch"},
    ]
    (tmp_path / "notes").mkdir()
    (tmp_path / "notes/service.yaml").write_text(NOTES)
    (tmp_path / "notes/tasks.jsonl").write_text("\n".join(map(json.dumps, tasks)))
    service = Service.load("notes")
    service.install()
    return service


def saved_runs():
    return gzip.decompress((recording.RUNS / "notes.jsonl.gz").read_bytes()).decode()


def test_a_replay_gives_the_runs_that_were_played_with_the_ids_that_the_server_now_makes(notes):
    with start_blocking_portal() as portal, closing(recording.Recording(notes, portal)) as live:

        def play(task, **move):
            return live.play(json.dumps({"task": task, **move}))

        assert "[t1] NEW TASK: Show me that commit" in live.play("")
        assert "[t1] USER: The newest" in play("t1", ask="Which one?")
        first_hash = HASH.findall(play("t1", tool="git.git_log", args=REPO))[0]
        assert "[t2] FAILED" in play("t2", tool="git.git_checkout", args=REPO | {"branch_name": "draft"})
        assert "+/home/user/notes" in play("t1", tool="git.git_show", args=REPO | {"revision": first_hash})
        assert "[not played]" in play("t1", tool="git.git_log", reply="Two moves in one")
        play("t1", reply="It notes the place.")
        play("t2", reply="There is no such branch.", success=False)
        assert live.is_over
    played = saved_runs()

    commands.record(["notes"])

    replayed = saved_runs()
    [second_hash] = set(HASH.findall(replayed))
    assert second_hash != first_hash
    assert TIME.sub("", replayed) == TIME.sub("", played).replace(first_hash, second_hash)
    shown, switched = map(json.loads, replayed.splitlines())
    assert [message["is_error"] for message in shown["messages"] if message["role"] == "tool"] == [False, False]
    assert (shown["outcome"], switched["outcome"]) == ({"success": True}, {"success": False})
    assert "git.git_show" in [tool["name"] for tool in shown["tools"]]


class NoServer:
    def call(self, tool, arguments):
        return "", False


@pytest.mark.parametrize("name", sorted(folder.name for folder in SERVICES.iterdir() if folder.is_dir()))
def test_a_committed_service_parses_and_its_moves_fit_its_tasks(name):
    service = Service.load(name)
    tasks = tasks_of(service)
    episodes = {task.id: Episode(task) for task in tasks}
    assert 0 < len(episodes) == len(tasks)

    for move in moves_of(service):
        episode = episodes[move.task]
        assert episode.success is None, move
        assert all(result < len(episode.results) for result, _ in move.ids.values()), move
        episode.play(move, NoServer())

    assert any(episode.success for episode in episodes.values())


@pytest.mark.parametrize("path", sorted(scripts.FOLDER.glob("*.txt")), ids=lambda path: path.stem)
def test_a_committed_file_of_imagined_runs_parses(path):
    assert scripts.read_script(path)
