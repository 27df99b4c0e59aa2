"""What is remembered of one principal."""

from typing import Any, Literal, TypeAlias

from pydantic import BaseModel, ConfigDict, Field

from rsta.core.values import canonical, digest

MemoryKind: TypeAlias = Literal["working", "episodic", "semantic", "procedural"]
Topic: TypeAlias = Literal[
    "instruction", "took", "liked", "disliked", "likes", "dislikes", "avoids", "diet", "answer", "routine"
]
MemorySource: TypeAlias = Literal["said", "answer", "call", "outcome", "feedback", "inferred", "edited"]

KINDS: dict[Topic, MemoryKind] = {
    "instruction": "working",
    **dict.fromkeys(("took", "liked", "disliked"), "episodic"),
    **dict.fromkeys(("likes", "dislikes", "avoids", "diet", "answer"), "semantic"),
    "routine": "procedural",
}


class Memory(BaseModel):
    """One entry of a profile."""

    model_config = ConfigDict(frozen=True, use_attribute_docstrings=True)

    id: str
    kind: MemoryKind
    topic: Topic
    value: Any
    """Words; for an answer, the value given; for a routine, the names of its tools."""
    about: dict[str, Any] = Field(default={})
    """An episode's `item`; an answer's `tool` and `parameter`; a routine's `successes` and `failures`."""
    source: MemorySource
    time: float
    """Seconds since the epoch."""


def memory(topic: Topic, value: Any, source: MemorySource, time: float, *, key: object = None, **about: Any) -> Memory:
    """One with the same `key` replaces it. Without a key, so does any later word on the same thing."""
    stance = "stance" if topic in ("likes", "dislikes", "avoids") else topic
    id = digest(canonical([stance, str(value).casefold() if key is None else key]))[:12]
    return Memory(id=f"m_{id}", kind=KINDS[topic], topic=topic, value=value, about=about, source=source, time=time)
