"""The second look that every write gets."""

from pydantic import Field

from rsta.config.rules import File, Section


class SecondLookSettings(Section):
    """The `second_look:` section: when rsta speaks up against a write. To hold such writes, let a rule read `doubt`."""

    threshold: float = Field(default=0.4, ge=0.2, le=1)
    """The chance of a mistake above which a slate or a note tells of it. 1 switches that off."""
    model: File | None = None
    """A model file that serves in place of the bundled one."""
