"""The fields of a card. Null stands for what nobody has filled in yet."""

from importlib.resources import files
from io import StringIO
from pathlib import Path
from typing import Annotated, Literal

from pydantic import BeforeValidator, Field, ValidationError
from ruamel.yaml import YAML
from ruamel.yaml.comments import CommentedMap

from rsta.config.mistakes import line_of, mistakes
from rsta.config.rules import Section, one_or_more
from rsta.core.errors import ConfigError
from rsta.core.files.documents import read_document, read_text
from rsta.core.slates import Mode
from rsta.taskcards.worlds import WORLDS

Texts = Annotated[list[str], BeforeValidator(one_or_more)]
Share = Annotated[float, Field(ge=0, le=1)]


class InventorySection(Section):
    """A card's account of how the inventory is built."""

    built_from: str | None = None
    reconstructable: bool | None = None
    mean_size: float | None = Field(default=None, ge=0)


class Recommendables(Section):
    """A card's account of what can be recommended."""

    objects: Texts = []
    modes: Annotated[list[Mode], BeforeValidator(one_or_more)] = []
    delegates: Texts = []
    verifiers: Texts = []


class RankingOutput(Section):
    """A card's account of the slate, and of its effect on trajectories."""

    slate_length: int | None = Field(default=None, ge=1)
    changes_trajectory: bool | None = None
    evidence: str | None = None


class Outcomes(Section):
    """A card's account of how outcomes are judged, with the figures."""

    judged_by: Literal["trajectory outcomes", "agreement", "clicks"] | None = None
    method: str | None = None
    figures: dict[str, float] = {}


class Checklist(Section):
    """Which of the paper's reporting requirements a task meets."""

    recipient_named: bool | None = None
    stakeholders_named: bool | None = None
    inventory_defined: bool | None = None
    oversight_offered: bool | None = None
    inventory_reconstructable: bool | None = None
    task_and_stakeholder_outcomes: bool | None = None
    team_events: str | None = None
    ranking_apart_from_candidates: bool | None = None


class Card(Section):
    """A task card: the standard description of one task for agent recommenders."""

    format: Literal[1] = 1
    name: str = Field(min_length=1, coerce_numbers_to_str=True)
    recipient: Literal["agent", "orchestrator", "team", "person"] | None = Field(
        default=None, description="Who gets the ranking: agent, orchestrator, team or person."
    )
    stakeholders: str | None = Field(default=None, description="Who benefits, who authorises, whose interests differ.")
    state: str | None = Field(default=None, description="What is known at a decision.")
    inventory: InventorySection = Field(default=InventorySection(), description="Where the possible steps come from.")
    recommendables: Recommendables = Field(default=Recommendables(), description="What a slate can hold.")
    signals: Texts | None = Field(default=None, description="What only the service knows; [] for nothing.")
    ranking: RankingOutput = Field(default=RankingOutput(), description="The slate, and whether its order matters.")
    outcomes: Outcomes = Field(default=Outcomes(), description="judged_by: trajectory outcomes, agreement or clicks.")
    attribution: dict[str, Annotated[int, Field(ge=0)]] | str | None = Field(
        default=None, description="Failures by stage, as `rsta why` counts them; or words."
    )
    robustness: dict[str, float] | str | None = Field(
        default=None, description="The relative change in utility by rewrite, from `rsta robustness`; or words."
    )
    checklist: Checklist = Field(default=Checklist(), description="true or false; for team_events, words.")


def load_card(name: str) -> Card:
    """From a file, or by the name of a world."""
    path = Path(name)
    if name in WORLDS and not path.is_file():
        path = Path(str(files("rsta.taskcards.worlds") / f"{name}.card.yaml"))
    elif not path.is_file():
        raise ConfigError(f"There is no card {name}. Name a file from `rsta card new`, or one of {', '.join(WORLDS)}.")
    if not isinstance(document := read_document(path), dict):
        raise ConfigError(f"{path}, line 1: a card is a mapping that starts with `name:`. See `rsta card new`.")
    try:
        return Card.model_validate(document)
    except ValidationError as error:
        text, problems = read_text(path), mistakes(error, Card)
    raise ConfigError("\n".join(f"{path}, line {line_of(text, place)}: {what}" for place, what in problems))


def as_yaml(card: Card) -> str:
    document, text, yaml = CommentedMap(card.model_dump()), StringIO(), YAML()
    yaml.width, yaml.default_flow_style = 120, None
    for name, field in Card.model_fields.items():
        if field.description:
            document.yaml_set_comment_before_after_key(name, before=field.description)
        if isinstance(document[name], dict):
            document[name] = CommentedMap(document[name])
            document[name].fa.set_block_style()
    yaml.dump(document, text)
    return text.getvalue()
