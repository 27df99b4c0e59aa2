"""How the service learns from its log."""

from pydantic import Field

from rsta.config.rules import Names, Section


class Exploration(Section):
    """How often, and among which steps, the service tries another first step."""

    rate: float = Field(default=0.0, ge=0, le=0.5)
    """The share of slates whose first step is drawn."""
    among: int = Field(default=3, ge=1, le=20)
    """How many of the next best steps may be drawn. The best of each tool and mode come first."""
    floor: float = Field(default=0.002, gt=0, le=1)
    """The least score that such a step needs, as a share of the leader's."""
    seed: int = 0
    """The same seed and requests on a new log give the same draws."""


class Learning(Section):
    """The `learning:` section: automatic training and exploration."""

    auto: bool = False
    """`rsta serve` runs `rsta train --auto` beside itself, at low priority. Of several on one log, one trains."""
    precedents: bool = True
    """Whether successful runs inform the next slates at once, with no training."""
    explore: Exploration = Exploration()
    """Sometimes leads with another step, to learn about it."""
    riskier: Names | None = None
    """Signal fields, as SIGNAL.FIELD, of which more must never make a write more attractive. Default: those of declared
    risks, and `health`."""
