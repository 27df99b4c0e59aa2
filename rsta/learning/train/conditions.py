"""Searches the fields of signals or results for the few conditions under which things go wrong more often.

LightGBM would find the same splits, but these have to be few enough to read, and to be written as CEL.
"""

import math
import re
from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.special import xlogy

from rsta.core.redaction import MASK, has_mask
from rsta.core.text.result_values import EVERYTHING
from rsta.rankers.learned.conditions import VALUES, Condition, FieldPath, Fields, Operator

Mask = NDArray[np.bool_]

_BAR, _BAR_TO_REFINE = 4.0, 1.5
"""The log-likelihood that a split must gain beyond what its search explains. Less, for a second threshold."""
_BAR_TO_STAY = 3.0
_MOST_BANDS, _MOST_STOPS = 4, 3
_LEAST_IN_BAND, _LEAST_STOPPED = 10, 3
_MOST_FIELDS, _FEW_VALUES, _MOST_VALUES = 150, 12, 50
_MOST_WORDS, _WORDS_TRIED, _MOST_GOOD_WORDS = 500, 30, 3
_SUMMARY_COST = 0.5
"""So that of two conditions that tell the same, the one on a plain field is taken, and else one that has a name."""
_WORD = re.compile(r"[^\W\d_]{2,}")


class _Split(NamedTuple):
    gain: float
    condition: Condition


def log_likelihood(bad: Any, total: Any) -> Any:
    """Of so many bad cases, at their own rate."""
    rate = np.clip(bad / np.maximum(total, 1e-12), 0, 1)
    return xlogy(np.where(rate > 0, bad, 0), rate) + xlogy(np.where(rate < 1, total - bad, 0), 1 - rate)


def find_bands(
    signals: Sequence[Fields], bad: Sequence[float], weight: Sequence[float], rising: Collection[str] = ()
) -> list[tuple[Condition, ...]]:
    """Conditions that part the cases into bands, of which the first that fits counts. The last band has none.

    `rising` are the fields of which more must never count as safer.
    """
    search = _Search(signals, bad, weight, _LEAST_IN_BAND, rising)
    bands: list[tuple[tuple[Condition, ...], Mask]] = [((), np.ones(len(signals), dtype=bool))]
    while len(bands) < _MOST_BANDS:
        proven = {(one.path, one.operator) for conditions, _ in bands for one in conditions}
        splits = [(split, at) for at, (_, within) in enumerate(bands) if (split := search.best(within, proven))]
        if not splits:
            break
        (_, condition), at = max(splits, key=lambda found: found[0].gain)
        (conditions, within), meets = bands[at], search.meeting(condition)
        # A stricter threshold on the same field takes the place of the looser.
        implied = (condition.path, condition.operator) if condition.operator in ("above", "at most", "in") else None
        others = [one for one in conditions if (one.path, one.operator) != implied]
        bands[at : at + 1] = [((*others, condition), within & meets), (conditions, within & ~meets)]
    return search.pruned([conditions for conditions, _ in bands])


def find_stops(results: Sequence[Fields], bad: Sequence[float]) -> tuple[Condition, ...]:
    """The conditions on a result after which going on mostly ends badly or is not done. An unknown value means stop."""
    search = _Search(results, bad, [1.0] * len(results), _LEAST_STOPPED, cautious=True)
    stops: list[Condition] = []
    rest = np.ones(len(results), dtype=bool)
    while len(stops) < _MOST_STOPS and (split := search.best(rest)):
        meets = search.meeting(split.condition)
        if search.rate(rest & meets) < (1 + search.rate(rest & ~meets)) / 2:
            break
        stops.append(split.condition)
        rest &= ~meets
    return tuple(stops)


class _Search:
    """Finds the condition that best sets apart the worse cases."""

    def __init__(
        self,
        rows: Sequence[Fields],
        bad: Sequence[float],
        weight: Sequence[float],
        least: int,
        rising: Collection[str] = (),
        *,
        cautious: bool = False,
    ) -> None:
        """With `cautious`, a condition names the good values, so that it holds for any that the log lacks."""
        self._rows, self._least, self._rising, self._cautious = rows, least, rising, cautious
        self._weight = np.array(weight, dtype=np.float64)
        self._bad = np.array(bad, dtype=np.float64) * self._weight
        counts = Counter(path for row in rows for path in row)
        paths = (path for path, count in counts.most_common(_MOST_FIELDS) if count >= least)
        columns = {path: [row.get(path) for row in rows] for path in paths}
        plain = {tuple(values) for path, values in columns.items() if path[:1] != (VALUES,)}
        self._columns = {
            path: values
            for path, values in columns.items()
            if len(set(values)) > 1 and not (path[:1] == (VALUES,) and tuple(values) in plain)
        }

    def meeting(self, condition: Condition) -> Mask:
        return np.array([bool(condition.holds(row)) for row in self._rows])

    def rate(self, within: Mask) -> float:
        return float(self._bad[within].sum() / self._weight[within].sum())

    def pruned(self, bands: list[tuple[Condition, ...]]) -> list[tuple[Condition, ...]]:
        """Without a band that is only the rest of a split, and no worse than the bands after it."""
        masks = {id(one): np.all([self.meeting(condition) for condition in one], axis=0) for one in bands[:-1]}

        def fit(own: Sequence[tuple[Condition, ...]]) -> float:
            band = np.argmax([*(masks[id(one)] for one in own[:-1]), np.ones(len(self._rows), dtype=bool)], axis=0)
            return float(log_likelihood(np.bincount(band, self._bad), np.bincount(band, self._weight)).sum())

        for band in reversed(bands[:-1]):
            if fit(bands) - fit(fewer := [one for one in bands if one is not band]) < _BAR_TO_STAY:
                bands = fewer
        return bands

    def best(self, within: Mask, proven: Collection[tuple[FieldPath, Operator]] = ()) -> _Split | None:
        """None if no condition clears its bar."""
        found = []
        for path, values in self._columns.items():
            present = np.array([value is not None for value in values])
            for gain, condition in self._splits(path, values, within, present):
                is_proven = condition.operator in ("above", "at most") and (path, condition.operator) in proven
                gain -= _BAR_TO_REFINE if is_proven else _BAR + math.log(len(self._columns))
                gain -= _SUMMARY_COST * ((path[:1] == (VALUES,)) + (path[:2] == (VALUES, EVERYTHING)))
                optional = condition.operator not in ("present", "absent") and not present.all()
                found += [_Split(gain, replace(condition, optional=optional))] if gain > 0 else []
        return max(found, key=lambda split: round(split.gain, 6), default=None)

    def _splits(self, path: FieldPath, values: list[Any], within: Mask, present: Mask) -> Iterator[_Split]:
        given = [values[at] for at in np.flatnonzero(within & present)]
        kinds, is_number = set(map(type, given)), np.array([type(value) is float for value in values])
        if 2 * (within & is_number).sum() > len(given):  # a column of numbers may say "n/a" now and then
            numbers = np.array([value for value in given if type(value) is float])
            yield from self._thresholds(path, numbers, within, is_number)
        elif kinds == {bool}:
            yield from self._categories(path, values, within, sorted(set(given)))
        elif kinds == {str}:
            if _are_categories(given):
                yield from self._categories(path, values, within, sorted(set(given)))
            if not _are_categories(given) or len(set(given)) > _FEW_VALUES:
                yield from self._words(path, values, within, present)
        if path and not present[within].all() and (path[0] != VALUES or path[-1] == "count"):
            yield _Split(self._gain_of(within, ~present), Condition(path, "absent"))
            yield _Split(self._gain_of(within, present), Condition(path, "present"))

    def _gains(self, within: Mask, bad: Any, weight: Any, count: Any) -> Any:
        """Of setting apart these sums. 0 where that part is not the worse one, or either is too small."""
        all_bad, all_weight = self._bad[within].sum(), self._weight[within].sum()
        gain = log_likelihood(bad, weight) + log_likelihood(all_bad - bad, all_weight - weight)
        usable = (bad * all_weight > all_bad * weight) & (np.minimum(count, within.sum() - count) >= self._least)
        return np.where(usable, gain - log_likelihood(all_bad, all_weight), 0.0)

    def _gain_of(self, within: Mask, meets: Mask) -> float:
        part = within & meets
        return float(self._gains(within, self._bad[part].sum(), self._weight[part].sum(), part.sum()))

    def _thresholds(self, path: FieldPath, given: NDArray[Any], within: Mask, present: Mask) -> Iterator[_Split]:
        levels, level = np.unique(given, return_inverse=True)
        if len(levels) < 2:
            return
        sums = [np.bincount(level, of[within & present]) for of in (self._bad, self._weight)] + [np.bincount(level)]
        sides: dict[Operator, list[Any]] = {"above": [one.sum() - one.cumsum()[:-1] for one in sums]}
        if ".".join(path) not in self._rising:
            sides["at most"] = [one.cumsum()[:-1] for one in sums]
        if path[:1] == (VALUES,) and path[-1] != "count":  # one bad row is enough to stop
            del sides["above" if path[-1] == "min" else "at most"]
        for operator, side in sides.items():
            gains = self._gains(within, *side)
            at = int(gains.argmax())
            threshold = _round_number(float(levels[at]), float(levels[at + 1]))
            yield _Split(float(gains[at]) - math.log(len(gains)) / 2, Condition(path, operator, threshold))

    def _categories(self, path: FieldPath, values: list[Any], within: Mask, seen: list[Any]) -> Iterator[_Split]:
        masks = {one: np.array([value == one for value in values]) for one in seen}
        # A value that was seen once or twice is not known to be good.
        rare = {one for one in seen if self._cautious and (within & masks[one]).sum() < self._least}
        worst_first = sorted(seen, key=lambda one: (one not in rare, -self.rate(within & masks[one])))
        for count in range(max(len(rare), 1), len(seen) + 1):
            worse, better = worst_first[:count], sorted(worst_first[count:])
            gain = self._gain_of(within, np.any([masks[one] for one in worse], axis=0))
            names_the_good = self._cautious and better
            condition = Condition(path, "not in", better) if names_the_good else Condition(path, "in", sorted(worse))
            yield _Split(gain - math.log(max(math.comb(len(seen), count) / 2, 1)), condition)

    def _words(self, path: FieldPath, values: list[Any], within: Mask, present: Mask) -> Iterator[_Split]:
        texts = [value if isinstance(value, str) else "" for value in values]
        words, searched = self._telling_words(texts, within)
        # Of equal conditions the first is taken: the lack of a long word, which an unknown text meets too.
        masks = {word: np.array([word in text for text in texts]) for word in sorted(words, key=len, reverse=True)}
        good: list[str] = []
        lacking = present
        while masks and len(good) < (_MOST_GOOD_WORDS if self._cautious else 1):
            gains = {word: self._gain_of(within, lacking & ~has) for word, has in masks.items()}
            good.append(word := max(gains, key=lambda word: round(gains[word], 6)))
            lacking = lacking & ~masks[word]
            condition = Condition(path, "lacks", list(good) if len(good) > 1 else word)
            yield _Split(gains[word] - len(good) * math.log(searched), condition)
        for word, has in masks.items():
            yield _Split(self._gain_of(within, has) - math.log(searched), Condition(path, "contains", word))

    def _telling_words(self, texts: Sequence[str], within: Mask) -> tuple[list[str], int]:
        """Those that lean most to either side, and how many they were chosen from."""
        rows: dict[str, list[int]] = defaultdict(list)
        for at in np.flatnonzero(within).tolist():
            for word in _words_in(texts[at]):
                rows[word].append(at)
        common = sorted((word for word in rows if len(rows[word]) >= self._least), key=lambda word: -len(rows[word]))
        rate, common = self.rate(within), common[:_MOST_WORDS]

        def lean(word: str) -> float:
            weight = self._weight[rows[word]].sum()
            spread = weight * (1 - weight / self._weight[within].sum())
            return float((self._bad[rows[word]].sum() - rate * weight) ** 2 / (spread + 1))

        return sorted(common, key=lean, reverse=True)[:_WORDS_TRIED], len(common)


@lru_cache(maxsize=4_096)
def _words_in(text: str) -> tuple[str, ...]:
    return tuple(dict.fromkeys(_WORD.findall(MASK.sub(" ", text))))


def _are_categories(texts: Sequence[str]) -> bool:
    """A few short labels, and not ids or sentences that hold one."""
    distinct = set(texts)
    is_label = (not has_mask(text) and not (" " in text and re.search(r"\d", text)) for text in distinct)
    most = min(max(len(texts) // _LEAST_IN_BAND, _FEW_VALUES), _MOST_VALUES)
    return len(distinct) <= most and all(is_label)


def _round_number(low: float, high: float) -> float:
    """The number with the fewest digits from `low` up to just below `high`."""
    if low.is_integer() and high - low == 1:
        return low
    rounded = (round((low + high) / 2, digits) for digits in range(-12, 16))
    return next((number + 0.0 for number in rounded if low <= number < high), low)
