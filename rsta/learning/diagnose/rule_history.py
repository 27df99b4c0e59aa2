"""What the present rules would have said of the logged calls. Each is judged on what had really happened before it."""

import json
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import replace
from functools import lru_cache
from itertools import chain

from rsta.candidates.witnessed import witnessed_state
from rsta.core.approvals import Approval, call_key
from rsta.core.calls import COUNTED, CallAudit, LoggedCall
from rsta.core.inventory import Candidate
from rsta.core.ledger import Ledger
from rsta.core.state import State
from rsta.core.values import JsonObject
from rsta.gateway.context_loader import in_force
from rsta.gateway.rulings import CallUnderReview, Ruling
from rsta.learning.diagnose.rule_bench import Bench
from rsta.learning.diagnose.rule_cases import Totals, said_of
from rsta.oversight.findings import CONFIRMED
from rsta.oversight.questions import is_confirmed
from rsta.oversight.totals import tallies
from rsta.store.approvals import all_requests, holder_of
from rsta.store.calls import calls_of, calls_since
from rsta.store.log import Log
from rsta.store.messages import load_events
from rsta.store.scans import latest_catalogs, slates_since
from rsta.store.tallies import total
from rsta.store.transactions import Transaction

_CATALOGS = 20


def logged_tools(log: Log) -> dict[str, JsonObject]:
    """The latest definition and effect of each tool that recent slates chose among."""
    latest = latest_catalogs(log.database, _CATALOGS)
    entries = (entry for hash in reversed(latest) for entry in json.loads(log.content(hash))["tools"])
    return {entry["definition"]["name"]: entry for entry in entries}


def what_changes(bench: Bench, log: Log, since: float, now: float) -> JsonObject:
    """Puts the logged calls to today's rules, and reports those that would be ruled otherwise."""
    counts: Counter[str] = Counter()
    changes = []
    with log.database.scanning() as connection:
        history = _History(bench, log, connection, now)
        for before, ruling in chain(history.calls(since), history.proposals(since)):
            counts[before["kind"]] += 1
            if ruling.verdict != before["was"]:
                changes.append(before | said_of(ruling))
    turns = Counter(f"{change['was']} to {change['verdict']}" for change in changes)
    changes.sort(key=lambda change: change["time"])
    return {"calls": counts["call"], "proposals": counts["proposal"], "changed": dict(turns), "changes": changes}


class _History:
    def __init__(self, bench: Bench, log: Log, connection: Transaction, now: float) -> None:
        self._bench, self._connection, self._now = bench, connection, now
        self._trajectory = lru_cache(maxsize=256)(log.trajectory)
        self._calls_of = lru_cache(maxsize=256)(lambda id: calls_of(connection, id, now))
        self._judged: set[tuple[str, ...]] = set()
        self._decided: dict[tuple[str, str], list[Approval]] = defaultdict(list)
        for request in all_requests(connection, now, pending_only=False):
            holder = holder_of(request.caller_id, {"id": request.principal_id})
            self._decided[holder, call_key(request.object, request.parameters)].append(request)

    def calls(self, since: float) -> Iterator[tuple[JsonObject, Ruling]]:
        config, totals = self._bench.config, Totals()
        start = since - max((one.within for one in config.totals.values()), default=0.0)
        for call, seen in calls_since(self._connection, start, self._now):
            if call.verdict == "invalid":
                continue
            at = call.created_at
            before = [_as_it_was(one, at) for one in self._calls_of(call.trajectory_id) if one.id < call.id]
            others = [(one.object, one.parameters) for one in before]
            action_space, tool = self._bench.action_space(call.object, call.parameters, others, call.effect)
            if at >= since:
                self._judged.add((call.trajectory_id, call_key(call.object, call.parameters)))
                given = (self._bench.pipeline, action_space, tool, call.parameters, seen.principal, seen.verified)
                under_review, state = (
                    CallUnderReview(*given, {}, seen.signals, first_view_only=True),
                    self._state(call, seen),
                )
                decided = self._decisions(call, seen, state)
                ruling = under_review.rule(
                    state, Ledger(witnessed_state(before, at), approvals=decided, total=totals.total)
                )
                yield _entry("call", at, call.trajectory_id, call, call.verdict, seen.rules), ruling
            if call.status in COUNTED:
                totals.add(tallies(config.totals.values(), tool, call.parameters, seen.counted_for, config.rules), at)

    def _state(self, call: LoggedCall, seen: CallAudit) -> State:
        state = self._trajectory(call.trajectory_id, seen.caller_id).state
        said = [(turn, state.times[at]) for at, turn in state.said if state.times[at] <= call.created_at]
        return State(tuple(turn for turn, _ in said), tuple(at for _, at in said), seen.principal, now=call.created_at)

    def _decisions(self, call: LoggedCall, seen: CallAudit, state: State) -> list[Approval]:
        """Whoever decided on this very call would have been asked once for all their rules, whatever their names."""
        config = self._bench.config
        requests = self._decided[holder_of(seen.caller_id, seen.principal), call_key(call.object, call.parameters)]
        used = [one.model_copy(update={"status": "approved"}) for one in requests if one.call_id == call.id]
        rejected = [one for one in requests if one.status == "rejected" and (one.decided_at or 0) <= call.created_at]

        def widened(one: Approval) -> Approval:
            theirs = (rule for rule in config.rules if one.kind == "confirm" or rule.delegate == one.delegate)
            return one.model_copy(update={"rules": [rule.name for rule in theirs if rule.require != "forbid"]})

        return [widened(one) for one in (*used, *in_force(rejected, state, config))]

    def proposals(self, since: float) -> Iterator[tuple[JsonObject, Ruling]]:
        """Those that never came to the gateway, believing what their slate believed."""
        for trajectory_id, created_at, body in slates_since(self._connection, since):
            for act in (act for act in body.inventory if act.proposed and act.kind == "tool"):
                key = (trajectory_id, call_key(act.object or "", act.parameters))
                was = "refused" if act.ruled_out else "held" if act.requires else "clear"
                if key in self._judged or (*key, was) in self._judged:
                    continue
                self._judged.add((*key, was))
                events = load_events(self._connection, body.messages)
                state = State(events, tuple(body.times), body.principal, now=created_at)
                yield _entry("proposal", state.now, key[0], act, was, list(act.requires)), self._proposal(act, state)

    def _proposal(self, act: Candidate, state: State) -> Ruling:
        def total_then(definition: str, key: str, since: float) -> float:
            sums = [total(self._connection, definition, key, at, witnessed_only=False) for at in (since, state.now)]
            return sums[0] - sums[1]

        others = [(step.object, step.parameters) for _, step in state.steps]
        action_space, tool = self._bench.action_space(act.object or "", act.parameters, others, act.effect)
        given = (self._bench.pipeline, action_space, tool, act.parameters, state.principal, None)
        ruling = CallUnderReview(*given, {}, act.signals, first_view_only=True).rule(
            state, Ledger(state, total=total_then)
        )
        confirmed = CONFIRMED in act.reasons or is_confirmed(act, state)
        return replace(ruling, unmet=[one for one in ruling.unmet if not (confirmed and one.need == "confirm")])


def _as_it_was(call: LoggedCall, at: float) -> LoggedCall:
    return call if call.settled_at <= at else replace(call, status="running", step=None)


def _entry(
    kind: str, at: float, trajectory_id: str, call: LoggedCall | Candidate, was: str, rules: list[str]
) -> JsonObject:
    named = {"object": call.object, "parameters": call.parameters}
    return {"kind": kind, "time": at, "trajectory_id": trajectory_id, **named, "was": was, "rules_then": rules}
