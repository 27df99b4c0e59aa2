"""A black-box world as the bench's own process knows it: its tasks and settings, and how to start it."""

import inspect
import re
from collections import Counter
from contextlib import closing
from dataclasses import dataclass
from functools import cache, cached_property
from pathlib import Path
from tempfile import TemporaryDirectory

from pydantic import TypeAdapter, ValidationError

from rsta.config.classes import load_class
from rsta.config.file import ConfigFile
from rsta.config.loader import load_config
from rsta.core.errors import ConfigError
from rsta.core.files.documents import read_text
from rsta.core.values import Json, canonical, digest
from rsta.taskcards.environments import ENVIRONMENTS
from rsta.taskcards.environments.environment import Environment, Task
from rsta.taskcards.environments.process import BrokenError, EnvironmentProcess

_NEEDED = ("tasks", "reset", "tools", "call", "score")


@dataclass(frozen=True)
class BlackBox:
    """Plain data, so that a job can take it to any process."""

    name: str
    target: str
    """`module:Class`, or a YAML file."""
    folder: str
    python: str | None
    source: str
    """A hash of the file that defines it."""
    settings: str
    stakeholders: str
    tasks: tuple[Task, ...]
    model: Path | None
    """The ranker's file, or None for the bundled one."""
    warnings: tuple[str, ...]
    encoder: str | bool | None
    """As its settings give it."""

    def start(self) -> EnvironmentProcess:
        return EnvironmentProcess(self.target, self.folder, self.python)

    def tested(self, seed: int) -> list[Task]:
        """The scored tasks. The first few are a sample stratified by kind, and stay first if more are played."""
        tasks = _shuffled([task for task in self.tasks if not task.for_training], seed)
        sizes, drawn, places = Counter(task.kind for task in tasks), Counter[str](), {}
        for task in tasks:
            places[task.id] = (drawn[task.kind] + 0.5) / sizes[task.kind]
            drawn[task.kind] += 1
        return sorted(tasks, key=lambda task: places[task.id])

    def practised(self, seed: int) -> list[Task]:
        return _shuffled([task for task in self.tasks if task.for_training], seed)

    @cached_property
    def fingerprint(self) -> str:
        return digest(canonical([self.source, self.settings, repr(self.tasks)]))


def is_black_box(name: str, folder: str = ".") -> bool:
    """Whether this name of a world stands for an `Environment`. It is not started."""
    return name in ENVIRONMENTS or name.endswith((".yaml", ".yml")) or environment_class(name, folder) is not None


def environment_class(name: str, folder: str = ".") -> type[Environment] | None:
    """None for a simulated world, and for one that a YAML file describes."""
    return _class_in(ENVIRONMENTS.get(name, name), Path(folder).absolute())


@cache
def _class_in(target: str, folder: Path) -> type[Environment] | None:
    found = load_class(target, folder) if re.fullmatch(r"[\w.-]+:\w+", target) else None
    return found if isinstance(found, type) and issubclass(found, Environment) else None


@cache
def find_black_box(name: str, folder: str, model: Path | None = None) -> BlackBox:
    """Starts the world once, to ask for its tasks. `model` takes the place of the one that it names."""
    target, python = ENVIRONMENTS.get(name, name), None
    if kind := environment_class(name, folder):
        if lacking := [one for one in _NEEDED if getattr(kind, one) is getattr(Environment, one)]:
            raise ConfigError(f"The world {name} lacks the method {lacking[0]}. Add it.")
        source, python = inspect.getsource(inspect.getmodule(kind) or kind), str(kind.python() or "") or None
        if python and not Path(python).is_file():
            raise ConfigError(f"The world {name} names the Python {python}, which does not exist. Install it.")
    else:
        source = read_text(Path(folder, name))
    with closing(EnvironmentProcess(target, folder, python)) as process:
        try:
            about, tasks = process.ask("describe"), _checked_tasks(name, process.ask("tasks"))
            with TemporaryDirectory(prefix="rsta-bench-") as scratch:
                encoder = load_settings(about["settings"], Path(scratch)).config.encoder
            # A world in Python may list a tool only later in an episode.
            if not kind and (wrong := process.ask("wrong_names")):
                raise ConfigError("\n".join([f"The world {name} names what its servers do not have.", *wrong]))
            if model is None and (named := process.ask("model")):
                model = Path(folder, named)
            warnings = tuple(process.ask("warnings", model and str(model)))
        except BrokenError as error:
            raise ConfigError(f"The world {name} cannot be used. {error}") from None
    started = (name, target, folder, python, digest(source))
    return BlackBox(*started, about["settings"], about["stakeholders"], tasks, model, warnings, encoder)


def load_settings(settings: str, folder: Path) -> ConfigFile:
    """A world's settings, as the rsta.yaml of this folder."""
    (path := folder / "rsta.yaml").write_text(settings, encoding="utf-8")
    try:
        file = load_config(path)
    except ConfigError as error:
        raise in_settings(error, path) from None
    if file.config.servers or any(not source.has_items for source in file.config.sources):
        raise ConfigError("In the world's `settings`: its tools are those that `tools` gives. Name no others there.")
    if file.config.model:
        raise ConfigError("In the world's `settings`: name its ranker by the method `model`, not there.")
    return file


def in_settings(error: ConfigError, path: Path) -> ConfigError:
    """The same mistake, without a file that the user never wrote."""
    words = re.sub(rf"{re.escape(str(path))}(, line \d+)?: ", "", str(error))
    return ConfigError(f"In the world's `settings`: {words}")


def _checked_tasks(name: str, listed: Json) -> tuple[Task, ...]:
    try:
        tasks = TypeAdapter(tuple[Task, ...]).validate_python(listed)
    except ValidationError as error:
        problem = error.errors()[0]
        place = ".".join(map(str, problem["loc"]))
        raise ConfigError(f"The world {name} must give a list of `Task`. At {place}: {problem['msg']}.") from None
    if repeated := [id for id, count in Counter(task.id for task in tasks).items() if count > 1]:
        raise ConfigError(f"The world {name} has several tasks with the id {repeated[0]!r}. Give each its own.")
    if all(task.for_training for task in tasks):
        raise ConfigError(f"The world {name} has no task to score. Give one that is not `for_training`.")
    return tasks


def _shuffled(tasks: list[Task], seed: int) -> list[Task]:
    return sorted(tasks, key=lambda task: digest(f"{seed} {task.id}"))
