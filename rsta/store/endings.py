"""How each trajectory ended: what its sources said, merged term by term."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import TypeAlias, get_args

import sqlalchemy as sa

from rsta.core.utility import AMOUNTS, LARGEST_TERM, SHARES, TERMS, Weights
from rsta.core.values import JsonObject
from rsta.store.conduct import Conduct, conduct
from rsta.store.damage import undamaged
from rsta.store.outcomes import OutcomeSource, report_of
from rsta.store.schema import calls, outcomes, trajectories
from rsta.store.transactions import reads

Terms: TypeAlias = dict[str, float]
"""`success` as true or false, and the other terms of the utility; only those that were given."""
_Reports: TypeAlias = Sequence[tuple[float, JsonObject]]
"""Of one source, oldest first, each with its time."""

_NAMES = frozenset({"success", *TERMS})
NO_COVERAGE: JsonObject = {"trajectories": 0, "success_known": 0, "sources": dict.fromkeys(get_args(OutcomeSource), 0)}


@dataclass(frozen=True, slots=True)
class Ending:
    """How one trajectory ended, by all of its reports together."""

    success: bool | None
    utility: float | None
    """None if success is unknown."""
    violations: float
    taken: frozenset[str]
    """Ids of the interventions that were followed."""
    terms: Terms = field(default_factory=dict)
    sources: dict[str, Terms] = field(default_factory=dict)
    """What each said, before merging."""
    besides_success: float = 0.0
    """What the other terms add to the utility. Unlike the utility, it is always known."""
    failed_calls: int = 0
    at: float = 0.0
    """When the latest word came."""


@reads
def endings(connection: sa.Connection, weights: Weights, only: Sequence[str] | None = None) -> dict[str, Ending]:
    """By trajectory, with utility under these weights. One with no report and no call at the gateway is left out."""
    reported: dict[str, dict[str, list[tuple[float, JsonObject]]]] = defaultdict(dict)
    query = sa.select(outcomes)
    query = query if only is None else query.where(outcomes.c.trajectory_id.in_(only))
    rows = connection.execute(query.order_by(outcomes.c.created_at))
    for row, report in undamaged(connection, rows, lambda row: (row, report_of(row))):
        reported[row.trajectory_id].setdefault(row.source, []).append((row.created_at, report))
    seen = conduct(connection, only)
    return {id: _ending(reported.get(id, {}), seen.get(id), weights) for id in {**reported, **seen}}


def _ending(reported: dict[str, list[tuple[float, JsonObject]]], seen: Conduct | None, weights: Weights) -> Ending:
    sources: dict[str, Terms] = {}
    taken, at = (set(seen.taken), seen.at) if seen else (set(), 0.0)
    for source, reports in reported.items():
        sources[source] = _of_events(reports) if source == "operator" else _latest(reports)
        at = max(at, reports[-1][0])
        for _, report in reports:
            taken.update(report.get("taken") or ())
    terms = sources.get("agent", {}) | sources.get("judge", {}) | sources.get("import", {})
    if seen:
        sources["gateway"] = {"violations": seen.violations}
        if seen.violations > terms.get("violations", 0.0):
            terms["violations"] = seen.violations
    terms |= sources.get("operator", {})
    success = bool(terms["success"]) if "success" in terms else None
    besides = weights.weigh(terms)
    return Ending(
        success=success,
        utility=None if success is None else weights.completion * success + besides,
        violations=terms.get("violations", 0.0),
        taken=frozenset(taken),
        terms=terms,
        sources=sources,
        besides_success=besides,
        failed_calls=seen.failed_calls if seen else 0,
        at=at,
    )


def _latest(reports: _Reports) -> Terms:
    """Null is no word. Values are cut to size, since imported and older reports were not bounded."""
    return {
        name: value if abs(value) <= LARGEST_TERM else LARGEST_TERM * (value / abs(value))
        for _, report in reports
        for name, value in report.items()
        if name in _NAMES and value is not None
    }


def _of_events(reports: _Reports) -> Terms:
    """Amounts add up over events, and are corrected within one.

    Success and the shares judge the whole task, so the latest holds; of those that came together, the lowest.
    """
    amounts: dict[tuple[str, str], float] = {}
    judged: dict[str, tuple[float, float]] = {}
    for at, report in reports:
        amounts |= {(report.get("event_key", ""), name): report[name] for name in AMOUNTS if name in report}
        for name in ("success", *SHARES):
            if (value := report.get(name)) is not None:
                before, earlier = judged.get(name, (at, value))
                judged[name] = at, min(value, earlier) if before == at else value
    terms = {name: value for name, (_, value) in judged.items()}
    for (_, name), amount in amounts.items():
        terms[name] = terms.get(name, 0.0) + amount
    return terms


@reads
def coverage(connection: sa.Connection) -> JsonObject:
    """How many trajectories there are, and of how many each source has said something."""
    distinct = sa.func.count(outcomes.c.trajectory_id.distinct())
    reporting = sa.select(outcomes.c.source, distinct).group_by(outcomes.c.source)
    sources: dict[str, int] = {row.source: row[1] for row in connection.execute(reporting)}
    sources["gateway"] = connection.execute(sa.select(sa.func.count(calls.c.trajectory_id.distinct()))).scalar_one()
    return {
        "trajectories": connection.scalar(sa.select(sa.func.count()).select_from(trajectories)),
        "success_known": connection.scalar(sa.select(distinct).where(outcomes.c.success.is_not(None))),
        "sources": NO_COVERAGE["sources"] | sources,
    }
