"""The folder of a sweep. Each case's episodes are appended as they finish, so an interrupted sweep can go on."""

import json
import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path

from filelock import FileLock, Timeout

from rsta.core.errors import ConfigError, NotFoundError
from rsta.core.values import JsonObject, compact, digest
from rsta.learning.diagnose.attribution.verdicts import Verdict

FORMAT = 2
_SOURCE = "world's source"


class Results:
    """Reads and appends to the folder of one sweep."""

    def __init__(self, folder: Path) -> None:
        self.folder, self._episodes, self._settings = folder, folder / "episodes.jsonl", folder / "run.json"
        self._about = folder / "about.json"

    @contextmanager
    def claimed(self, settings: JsonObject, *, wait: bool = False) -> Iterator[None]:
        """`settings` are all that an episode depends on. Episodes of other settings are never mixed in.

        Players that share a folder `wait` for their turn, and hold it only to train or to add an episode.
        """
        try:
            self.folder.mkdir(parents=True, exist_ok=True)
            lock = FileLock(self.folder / ".lock").acquire(blocking=wait)
        except Timeout:
            raise ConfigError(
                f"Another sweep is writing to {self.folder}. Wait for it, or use another --out."
            ) from None
        except OSError as error:
            raise ConfigError(f"{self.folder} cannot be written: {error.strerror}. Use another --out.") from None
        with lock:
            if (self.folder / "summary.json").exists() and not self._settings.exists():
                raise ConfigError(f"{self.folder} holds another report. Use another --out.")
            settings = {"format": FORMAT, **settings}
            is_used = self._episodes.exists() or self._about.exists() or any(self.folder.glob("model-*"))
            earlier = self.settings() if is_used else settings
            if earlier.get("format") == 1:
                raise ConfigError(
                    f"{self.folder} holds a sweep of an earlier release, whose worlds and training were others, so it "
                    "cannot go on. Its report, `rsta why --sweep` and `rsta card new --sweep` still work. Use another "
                    "--out."
                )
            if other := [name for name, value in settings.items() if earlier.get(name) != value]:
                if (name := other[0]) == _SOURCE:
                    raise ConfigError(
                        f"The world's file has changed since the sweep in {self.folder} began, or its tasks have. "
                        "Use another --out, or delete that folder."
                    )
                raise ConfigError(
                    f"{self.folder} holds a sweep whose {name} is {earlier.get(name)}, not {settings[name]}. "
                    "Use another --out, or delete that folder."
                )
            self._write(self._settings, settings)
            self._drop_torn_line()
            yield

    @contextmanager
    def reserved(self, id: str) -> Iterator[bool]:
        """Keeps an episode from other players, while this process lives. False if it is finished, or another has it."""
        lock = FileLock(self.folder / ".playing" / digest(id), thread_local=False)
        try:
            lock.acquire(blocking=False)
        except Timeout:
            yield False
            return
        try:
            line = b'{"id":' + compact(id).encode() + b","
            yield not (self._episodes.exists() and line in self._episodes.read_bytes())
        finally:
            lock.release()

    def about(self) -> JsonObject:
        """The head of its report. An earlier release kept that only in the summary."""
        settings = self.settings()
        path = next((path for path in (self._about, self.folder / "summary.json") if path.exists()), None)
        return dict(json.loads(path.read_text(encoding="utf-8"))) if path else settings

    def keep_about(self, about: JsonObject) -> None:
        """Adds to what earlier commands have said of other arms."""
        earlier = self.about() if self._about.exists() else {"arms": {}, "train": 0}
        merged = {"arms": earlier["arms"] | about["arms"], "train": max(earlier["train"], about["train"])}
        self._write(self._about, about | merged)

    def settings(self) -> JsonObject:
        try:
            return dict(json.loads(self._settings.read_text(encoding="utf-8")))
        except (OSError, ValueError, TypeError):
            raise NotFoundError(f"{self.folder} has no readable run.json. Name the --out of a world's sweep.") from None

    def episodes(self) -> list[JsonObject]:
        lines = self._episodes.read_bytes().split(b"\n")[:-1] if self._episodes.exists() else []
        found = []
        for number, line in enumerate(lines, 1):
            try:
                found.append(dict(json.loads(line)))
            except (ValueError, TypeError):
                raise ConfigError(f"Line {number} of {self._episodes} is damaged. Delete it, and run again.") from None
        return found

    def refuse_changed_arms(self, episodes: Iterable[JsonObject], sources: Mapping[str, str | None]) -> None:
        for one in episodes:
            if one.get("arm") in sources and sources[one["arm"]] != one["source"]:
                raise ConfigError(
                    f"The arm {one['arm']} has changed since its episodes in {self.folder}. Use another --out."
                )

    def verdicts(self) -> list[Verdict]:
        self.settings()
        return [Verdict(**episode["verdict"]) for episode in self.episodes() if episode["verdict"]]

    def verdict(self, id: str) -> Verdict:
        self.settings()
        if not (episode := next((episode for episode in self.episodes() if episode["id"] == id), None)):
            raise NotFoundError(f"{self.folder} has no episode {id}. An id looks like rsta/k=2/length=10/0.")
        found = episode["verdict"] or {"trajectory_id": id, "stage": "unknown", "summary": "It ended well."}
        return Verdict.model_validate(found | {"steps": [step["taken"] for step in episode["steps"]]})

    def add(self, episodes: Sequence[JsonObject]) -> None:
        with self._episodes.open("ab") as file:
            file.write("".join(compact(episode) + "\n" for episode in episodes).encode())
            file.flush()
            os.fsync(file.fileno())

    def training(self, arm: str) -> JsonObject | None:
        path = self._model(arm)
        return dict(json.loads(path.read_text(encoding="utf-8"))) if path.exists() else None

    def keep_training(self, arm: str, trained: JsonObject) -> None:
        """A researcher's own ranker is no file of ours, so it is trained again."""
        if "ranker" not in trained:
            self._write(self._model(arm), trained)

    def take_training(self, arm: str, other: "Results") -> None:
        """From a folder whose settings are this one's, but for who played. A training that this one has stays."""
        own, theirs = self.settings(), other.settings()
        if unlike := [name for name in own if not name.startswith("agent") and own[name] != theirs.get(name)]:
            if (name := unlike[0]) == _SOURCE:
                raise ConfigError(f"The world's file has changed since the training in {other.folder}. Train anew.")
            raise ConfigError(f"In {other.folder} the {name} is {theirs.get(name)}, not {own[name]}. Make them agree.")
        if (trained := other.training(arm)) is None:
            raise NotFoundError(f"{other.folder} holds no training of the arm {arm}. Name a sweep that has it.")
        self.keep_training(arm, self.training(arm) or trained)

    def _model(self, arm: str) -> Path:
        return self.folder / f"model-{arm if arm.replace('-', '').isalpha() else digest(arm)[:8]}.json"

    def _write(self, path: Path, content: JsonObject) -> None:
        scratch = path.with_name(f".{path.name}")
        scratch.write_text(json.dumps(content, indent=2), encoding="utf-8")
        scratch.replace(path)

    def _drop_torn_line(self) -> None:
        if self._episodes.exists():
            os.truncate(self._episodes, self._episodes.read_bytes().rfind(b"\n") + 1)
