"""Puts a check to a chat model, which must quote its evidence."""

from typing import Literal

from rsta.core.hand_offs import Failure
from rsta.core.values import compact
from rsta.sources.llm.structured import Structured, StructuredReply, UnavailableError, correction

_TASK = (
    "You grade a conversation between a person and an agent. Answer the question with yes or no, from the numbered "
    "lines alone. As evidence, give at least one line's number with words copied exactly from it."
)
_MOST_CHARACTERS, _SHORTEST_QUOTE = 120_000, 4


class _Citation(StructuredReply):
    line: int
    quote: str


class _Judgement(StructuredReply):
    evidence: list[_Citation]
    answer: Literal["yes", "no"]


def asked(
    model: Structured, question: str, lines: dict[int, str], owner: str
) -> tuple[Literal["pass", "fail", "error"] | Failure, str]:
    """The verdict and its evidence. One whose quotes are not in the lines is asked for again, and then garbled."""
    if sum(map(len, lines.values())) > _MOST_CHARACTERS:
        return "error", f"The trajectory has over {_MOST_CHARACTERS:,} characters."
    after: list[dict[str, str]] = []
    for _ in range(2):
        try:
            reply = model.ask(_TASK, {"question": question, "lines": lines}, _Judgement, owner=owner, after=after)
        except UnavailableError as error:
            return error.failure, f"The chat model {error}."
        quotes = [(one.line, " ".join(one.quote.split())) for one in reply.evidence]
        if quotes and all(len(quote) >= _SHORTEST_QUOTE and quote in lines.get(line, "") for line, quote in quotes):
            cited = "; ".join(f"line {line}: {quote[:200]}" for line, quote in quotes[:3])
            return "pass" if reply.answer == "yes" else "fail", cited
        after = correction(
            compact(reply.model_dump()), "Every quote must stand word for word in the line that you name."
        )
    return "garbled", "The chat model cited nothing that is in the trajectory."
