"""Describes a decision, and each step in it, to the service's own models: with signals, and with the tools' names."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from math import prod

from rsta.core.inventory import Candidate, Ranking
from rsta.core.ledger import HEALTH
from rsta.core.locks import cached_property
from rsta.core.state import State
from rsta.core.values import Json
from rsta.rankers.learned.conditions import Fields, result_fields
from rsta.rankers.learned.harm import LEARNED, LearnedCheck, latest_verdicts
from rsta.rankers.learned.tables import Row

RISK = "risk"
BUILT_IN_RISKS = {f"{HEALTH}.{field}": True for field in ("error_rate", "failures_in_a_row", "latency")}
_NEAR = "near."
_LONGEST_TEXT, _MOST_FIELDS, _LARGEST = 40, 30, 1e30
_EFFECTS = {None: -1.0, "read": 0.0, "write": 1.0, "destructive": 2.0}


def action_of(step: Candidate) -> str:
    """A check is the same call whether or not it is named a check."""
    return f"{'call' if step.mode in ('act', 'verify') else step.mode} {step.tool or step.object or ''}".strip()


def asks_for_a_value(step: Candidate) -> bool:
    """And for no rule, whose step must keep its place however it fares."""
    return step.mode == "ask" and bool(step.missing) and not step.requires


def directions(names: Sequence[str], risk_signals: Mapping[str, bool]) -> list[int]:
    """LightGBM's monotone constraints: a step's own risk only counts against it, and a write's only for its checks."""
    risky = {RISK, *(f"signals.{name}" for name in risk_signals)}
    return [-1 if name in risky else int(name.removeprefix(_NEAR) in risky) for name in names]


def is_signal(name: str) -> bool:
    return name == RISK or name.startswith(("signals.", _NEAR))


def _plain(prefix: str, fields: Mapping[str, Json]) -> Iterator[tuple[str, float | str]]:
    for name, value in list(fields.items())[:_MOST_FIELDS]:
        if isinstance(value, int | float):
            yield prefix + name, float(max(-_LARGEST, min(value, _LARGEST)))
        elif isinstance(value, str) and len(value) <= _LONGEST_TEXT:
            yield f"{prefix}{name}=", value


class DecisionFeatures:
    """`ranking.chances` must be the bundled model's, so that a row means the same whichever model was serving."""

    def __init__(
        self, ranking: Ranking, state: State, risk_signals: Mapping[str, bool], checks: Sequence[LearnedCheck] = ()
    ) -> None:
        self.ranking, self.state, self._risk_signals, self.checks = ranking, state, risk_signals, checks
        right = ranking.chances.right
        self._top = max(range(len(right)), key=right.__getitem__, default=None)
        self.lead = "" if self._top is None else ranking.features.objects[self._top]
        """The tool that the bundled model expects, which stands for the kind of moment that this is."""
        self._acts = [
            (right[act.row] * act.fit + act.proposed + 1e-9, act)
            for act in ranking.inventory
            if act.mode == "act" and act.row is not None and not act.ruled_out
        ]

    @cached_property
    def verdicts(self) -> dict[str, str]:
        """How the learned checks have come out, which the name of the last call does not tell."""
        named = {name for check in self.checks for name in (check.tool, check.guards)}
        steps = (step for _, step in self.state.steps[-30:] if step.object in named)
        reads = {check.tool for check in self.checks}
        calls = [
            (step.object, result_fields(step) if step.object in reads else Fields())
            for step in steps
            if step.object in reads or not step.failed
        ]
        return latest_verdicts(self.checks, calls)

    @cached_property
    def context(self) -> Row:
        """The same for every step, and free of signals."""
        steps = self.state.steps
        row: Row = {"lead=": self.lead, "steps": min(len(steps), 30), "turns": min(len(self.state.said), 15)}
        row["last="] = steps[-1][1].object if steps else ""
        row |= Counter(f"called.{step.object}" for _, step in steps[-30:] if not step.failed)
        row["last_failed"] = bool(steps and steps[-1][1].failed)
        for result in (step.content for _, step in steps[-10:] if isinstance(step.content, dict)):
            row |= _plain("result.", {name: value for name, value in result.items() if isinstance(value, bool)})
        return row | self.verdicts

    @cached_property
    def item_match(self) -> float:
        return max((step.match for step in self.ranking.inventory), default=0.0)

    def signals_of(self, act: Candidate) -> Row:
        row: Row = {}
        for name, found in act.signals.items():
            for fields in (found if isinstance(found, list) else [found]) if "[" not in name else ():
                for key, value in _plain(f"{name}.", fields) if isinstance(fields, dict) else ():
                    # Text, or a field that only a declared risk can read, would escape the monotone constraint.
                    riskier = self._risk_signals.get(key.removesuffix("="))
                    # A check joins the row of the record that it checks, but the risk is the write's.
                    own = act.effect != "read" or key in BUILT_IN_RISKS
                    if riskier is None or (riskier and own and not isinstance(value, str)):
                        before = row.get(f"signals.{key}", value)
                        row[f"signals.{key}"] = value if isinstance(value, str) else max(float(before), value)
        row[RISK] = 1 - prod(1 - hazard.probability for hazard in act.hazards if not hazard.name.startswith(LEARNED))
        return row

    def stands_for_risk(self, name: str) -> bool:
        return name.removeprefix("signals.") in self._risk_signals

    @cached_property
    def _writes(self) -> list[tuple[float, Row]]:
        return [(chance, self.signals_of(act)) for chance, act in self._acts if act.effect != "read"]

    @cached_property
    def near(self) -> Row:
        """The signals of the writes that may come next, each weighed by its chance."""
        sums: dict[str, tuple[float, float]] = {}
        row: Row = {}
        for chance, signals in sorted(self._writes, key=lambda write: write[0]):
            for name, value in signals.items():
                if isinstance(value, str):
                    row[_NEAR + name] = value
                else:
                    total, weight = sums.get(name, (0.0, 0.0))
                    sums[name] = total + chance * value, weight + chance
        return row | {_NEAR + name: total / weight for name, (total, weight) in sums.items()}

    def surroundings(self, act: Candidate, own: Row) -> Row:
        """A write, or a read with a risk of its own, must not gain from a risk that it shares with its neighbours."""
        return {} if act.effect != "read" or own[RISK] else self.near

    def before_choice(self) -> Row:
        """What is known before the choice. It must hold whatever both steers the choice and bears on the end."""
        row = self.context | self.near | {"done": self.ranking.chances.done}
        if self._acts:
            chance, likeliest = max(self._acts, key=lambda act: act[0])
            row |= {"lead_chance": chance, **self.signals_of(likeliest), **dict(_plain("args.", likeliest.parameters))}
        return row | dict(_plain("principal.", {k: v for k, v in self.state.principal.items() if k != "id"}))

    def kind(self, step: Candidate) -> Row:
        """What `evidence_key` needs. That a check paid off says nothing for making the same one twice."""
        call = step.tool or step.object, step.parameters
        again = any((made.object, made.parameters) == call and not made.failed for _, made in self.state.steps[-20:])
        return {"action=": action_of(step), "lead=": self.lead, "last=": self.context["last="], "again": again}

    def step(self, step: Candidate) -> Row:
        row: Row = self.context | self.kind(step) | {"effect": _EFFECTS[step.effect]}
        guarded = None if step.serves is None else self.ranking.inventory[step.serves]
        if guarded:
            row |= {_NEAR + name: value for name, value in self.signals_of(guarded).items()}
        elif step.mode == "act":
            own = self.signals_of(step)
            row |= own | self.surroundings(step, own)
        if asks_for_a_value(step):
            row["asks="] = " ".join(sorted(step.missing))[:_LONGEST_TEXT]
        if step.kind == "item":
            row["item="] = step.object or ""
        values = [value for value in step.parameters.values() if isinstance(value, str)]
        earlier = (made.parameters.values() for _, made in self.state.steps[-20:] if not made.failed)
        row["looked_at"] = sum(any(value in given for value in values) for given in earlier)
        return row | dict(_plain("args.", step.parameters))
