"""The models in an ablation over recorded runs, and whether they were trained on those runs."""

from collections.abc import Sequence
from contextlib import closing
from dataclasses import dataclass, field

from rsta.config.file import ConfigFile
from rsta.core.errors import RequestError
from rsta.learning.train.training import openings_of
from rsta.rankers.learned.model import Learned
from rsta.rankers.model import Model
from rsta.rankers.serving import Models
from rsta.rankers.trained_on import read_openings
from rsta.store.registry import Registry
from rsta.taskcards.experiments.arms import Arm
from rsta.wiring import open_log

SERVING = Arm("serving", "The model that `rsta train` has promoted for this service, as it is.")


@dataclass(frozen=True)
class Served:
    """A service's own model, as plain data for any process."""

    id: int
    hash: str
    text: str = field(repr=False, compare=False)
    base: str = field(repr=False, compare=False)
    openings: frozenset[str] | None = field(repr=False, compare=False)

    @classmethod
    def of_the_service(cls) -> "Served":
        with closing((log := open_log()).database):
            registry = Registry(log.database)
            if (entry := registry.find(str(registry.in_force().serving or "bundled"))) is None:
                raise RequestError("The arm serving needs a promoted model. Run `rsta train`, or leave it out.")
            learned = Models(log).learned(entry.hash)
            return cls(entry.id, entry.hash, learned.text, learned.base.text, openings_of(log, entry))

    def model(self) -> Learned:
        return Learned.from_text(self.text, lambda _: Model(self.base))


def overlaps(file: ConfigFile, served: Served | None, scored: Sequence[str | None]) -> list[str]:
    """A warning for each model that was trained on runs with these openings, or of which that is not known."""
    path = file.config.model
    name = f"the model {path.name}" if path else "the bundled model"
    models = [(name, read_openings(path, Model.load(path)), "Name a held-out one as `model` in rsta.yaml.")]
    if served:
        models.append((f"the serving model {served.id}", served.openings, "Score it on runs that it has not seen."))
    warnings = []
    for name, known, remedy in models:
        if known is None:
            warnings.append(f"It is not known which runs {name} was trained on. If on these, its figures are too high.")
        elif count := sum(opening in known for opening in scored):
            warnings.append(
                f"{count:,} of the {len(scored):,} scored runs open as one that {name} was trained on, so the figures "
                f"of the arms that use it are too high. {remedy}"
            )
    return warnings
