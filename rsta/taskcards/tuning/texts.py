"""Has GEPA rewrite texts, by reflecting on the checks that failed."""

from collections.abc import Callable, Sequence
from types import SimpleNamespace
from typing import Any, cast

from rsta.core.errors import ConfigError
from rsta.core.values import JsonObject
from rsta.sources.llm.chat import Chat
from rsta.taskcards.tuning.gate import Measure
from rsta.taskcards.tuning.trials import GradedEpisode, TrialEpisode

Run = Callable[[dict[str, str], Sequence[TrialEpisode]], list[GradedEpisode]]
LONGEST = 2_000
_PURPOSES = {
    "descriptions": "the description of a tool, which a ranker matches against requests",
    "questions": "a question that is put to the customer word for word",
    "delegates": "the prompt of a sub-agent",
}
_PROMPT = """This text is {purpose}:
```
<curr_param>
```
These episodes were played with it, and graded:
```
<side_info>
```
Write a better text for the same use, true to the same facts and at most {longest} characters long.
Give it alone between ``` marks."""


class _Adapter:
    propose_new_texts = None

    def __init__(self, run: Run, measure: Measure) -> None:
        self._run, self._measure = run, measure

    def evaluate(self, batch: list[TrialEpisode], candidate: dict[str, str], capture_traces: bool = False) -> Any:
        from gepa.core.adapter import EvaluationBatch

        usable = all(0 < len(text) <= LONGEST for text in candidate.values())
        played = self._run(candidate, batch) if usable else [GradedEpisode(None, "")] * len(batch)
        # GEPA needs a number. What it proposes must still pass the gate, which leaves such episodes out.
        scores = [self._measure.of(one.grade) if one.grade else 0.0 for one in played]
        return EvaluationBatch(played, scores, played if capture_traces else None)

    def make_reflective_dataset(self, candidate: object, batch: Any, paths: list[str]) -> dict[str, list[JsonObject]]:
        judged = (one for one in batch.trajectories if one.grade)
        lessons = [
            {"Episode": one.story, "Failed checks": ", ".join(one.grade.named("fail")) or "none"} for one in judged
        ]
        return dict.fromkeys(paths, lessons)


def rewritten(
    texts: dict[str, str],
    run: Run,
    measure: Measure,
    episodes: Sequence[TrialEpisode],
    chat: Chat,
    budget: int,
    seed: int,
) -> dict[str, str]:
    """It is given no folder, where it would keep a pickle: the kept episodes and replies let it start over for free."""
    try:
        from gepa.api import optimize
    except ImportError:
        raise ConfigError("Tuning texts needs gepa. Install rsta with its extra `optimize`.") from None
    failures: list[ConfigError] = []

    def reflect(prompt: Any) -> str:
        try:
            return chat.reply([{"role": "user", "content": prompt}] if isinstance(prompt, str) else prompt)
        except ConfigError as error:  # GEPA would carry on, and spend the budget
            failures.append(error)
            raise

    templates = {path: _PROMPT.format(purpose=_PURPOSES[path.partition(".")[0]], longest=LONGEST) for path in texts}
    result: Any = optimize(
        texts,
        list(episodes),
        adapter=cast(Any, _Adapter(run, measure)),
        reflection_lm=reflect,
        reflection_prompt_template=templates,
        reflection_minibatch_size=min(6, len(episodes)),
        module_selector="all",
        max_metric_calls=budget,
        stop_callbacks=lambda state: bool(failures),
        logger=SimpleNamespace(log=lambda message: None),
        seed=seed,
    )
    if failures:
        raise failures[0]
    return dict(result.best_candidate)
