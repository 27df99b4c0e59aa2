"""Proposes changes, jointly or component by component, and keeps those that pass the gate."""

from collections.abc import Mapping, Sequence
from random import Random

from rsta.config.delegates import Span
from rsta.config.file import ConfigFile
from rsta.config.rubrics import Rubric
from rsta.core.errors import ConfigError
from rsta.core.values import JsonObject
from rsta.sources.llm.chat import Chat
from rsta.taskcards.tuning.bundles import Bundle, diff_of, spans_of, starting_bundle
from rsta.taskcards.tuning.gate import BundleComparison, Measure
from rsta.taskcards.tuning.texts import rewritten
from rsta.taskcards.tuning.trials import TrialEpisode, Trials

_MOST_DRAWS, _CHANGED = 500, 0.4
_FEW = 30
_UNSURE = "These episodes do not show that the change is better and safe. Run again with more --episodes."
_UNJUDGED = "Over a fifth of the episodes cannot be judged. Look at the chat model, the delegates and the rubric."


class Tuner:
    """Searches for a better bundle of prompts and settings."""

    def __init__(
        self, file: ConfigFile, rubric: Rubric, trials: Trials, episodes: Sequence[TrialEpisode], seed: int
    ) -> None:
        """A quarter of the episodes guide the search, a quarter decide, and the other half are for the report."""
        self._file, self._rubric, self._trials, self._seed = file, rubric, trials, seed
        quarter = len(episodes) // 4
        self._train, self._held_out, self._test = (
            episodes[:quarter],
            episodes[quarter : 2 * quarter],
            episodes[2 * quarter :],
        )
        self.start = self.bundle = starting_bundle(file)
        self.tried: list[JsonObject] = []
        self.notes: list[str] = []

    def tune(self, budget: int, *, per_component: bool) -> None:
        """`budget` is in episodes. It is looked at before each change, which may take two batches more."""
        parts = self._file.config.tune
        groups: list[tuple[str | None, Mapping[str, Span]]] = (
            [*parts.items()] if per_component else [(None, spans_of(self._file))]
        )
        graded = {check.component for _, check in self._rubric.checks()}
        if per_component and (bare := [name for name in parts if name not in graded]):
            raise ConfigError(f"No check of the rubric has `component: {bare[0]}`. Add that, or tune jointly.")
        if not self._compare(self.bundle, self._train).is_sound:
            raise ConfigError(_UNJUDGED)
        for done, (component, spans) in enumerate(groups):
            end = len(self._trials.used) + (budget - len(self._trials.used)) // (len(groups) - done)
            texts = [path for path, span in spans.items() if span == "text"]
            numbers = {path: span for path, span in spans.items() if span != "text"}
            measure, llm = Measure(self._rubric, component), self._file.config.llm
            halfway = (len(self._trials.used) + end) // 2
            self._search_numbers(numbers, measure, halfway if texts and llm else end)
            if texts and llm:
                self._rewrite(texts, measure, Chat.of(llm), end - len(self._trials.used))
            elif texts:
                self.notes = ["Texts were left as they are: tuning them needs `llm` in rsta.yaml."]

    def _search_numbers(self, spans: Mapping[str, tuple[float, float]], measure: Measure, end: int) -> None:
        dice, seen = Random(f"{self._seed} {measure.component}"), [self.bundle]
        for _ in range(_MOST_DRAWS if spans else 0):
            if len(self._trials.used) + len(self._train) > end:
                return
            paths = [path for path in spans if dice.random() < _CHANGED] or [dice.choice(list(spans))]
            if (bundle := self.bundle | {path: _drawn(dice, *spans[path]) for path in paths}) not in seen:
                seen.append(bundle)
                self.consider(bundle, measure)

    def _rewrite(self, paths: list[str], measure: Measure, chat: Chat, budget: int) -> None:
        base = self.bundle
        texts = rewritten(
            {path: base[path] for path in paths},
            lambda texts, episodes: self._trials.run(base | texts, episodes),
            measure,
            self._train,
            chat,
            max(budget, len(self._train) + 1),
            self._seed,
        )
        if base | texts != base:
            self.consider(base | texts, measure)

    def consider(self, bundle: Bundle, measure: Measure, *, always_held_out: bool = False) -> None:
        seen, verdict = self._compare(bundle, self._train), "no better in the search"
        if seen.improves(measure) or always_held_out:
            seen = self._compare(bundle, self._held_out)
            verdict = "accepted" if seen.improves(measure) else "no better on held-out episodes"
            if unsafe := self._compare(bundle, [*self._train, *self._held_out]).regressions(self._rubric):
                verdict = f"vetoed: {', '.join(unsafe)} fails more often"
        verdict = verdict if seen.is_sound else "undecided: too many episodes could not be judged"
        self.tried.append({"change": _changes(self.bundle, bundle), "gain": seen.gain(measure), "verdict": verdict})
        self.bundle = bundle if verdict == "accepted" else self.bundle

    def _compare(self, bundle: Bundle, episodes: Sequence[TrialEpisode]) -> BundleComparison:
        return BundleComparison(self._trials.run(self.bundle, episodes), self._trials.run(bundle, episodes))

    def report(self) -> JsonObject:
        """On episodes that chose nothing. A safety check that fails more often there withholds the diff."""
        spent = len(self._trials.used)
        final = BundleComparison(self._trials.run(self.start, self._test), self._trials.run(self.bundle, self._test))
        if not final.is_sound:
            raise ConfigError(_UNJUDGED)
        changes, unsafe = _changes(self.start, self.bundle), final.regressions(self._rubric)
        figures = final.figures(self._rubric)
        is_clear = figures["score"]["change"]["low"] > 0 and figures["passed"]["change"]["mean"] >= 0
        return {
            "spent": spent,
            "tried": self.tried,
            "changes": changes,
            "episodes": len(final.pairs),
            "unjudged": len(self._test) - len(final.pairs),
            **figures,
            "vetoed_by": unsafe,
            "diff": "" if unsafe else diff_of(self._file, changes),
            "notes": self.notes + [_UNSURE] * bool(changes and (len(final.pairs) < _FEW or not is_clear)),
        }


def _drawn(dice: Random, low: float, high: float) -> float:
    if isinstance(low, int) and isinstance(high, int):
        return dice.randint(low, high)
    return min(max(float(f"{dice.uniform(low, high):.2g}"), low), high)


def _changes(before: Bundle, after: Bundle) -> Bundle:
    return {path: value for path, value in after.items() if value != before[path]}
