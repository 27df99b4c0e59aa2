"""The bench's figures in a terminal."""

from rsta.core.values import JsonObject
from rsta.frontends.cli.output import print_table, say

_COUNTED = ("completion", "violations", "approvals", "interruptions", "side_effects", "clean_up")
_HEADS = ("done", "viol.", "appr.", "asked", "side", "clean")
_BROKEN_NAMED = 10
_MEASURES = {"completion": ".2f", "harmful_writes": ".2f", "interruptions": ".2f", "calls": ".1f"}
_MEASURES |= {"characters": ",.0f", "tokens": ",.0f", "utility": ".2f"}
_STYLES = {"supported": "green", "contradicted": "red"}


def _interval(mean: float, low: float, high: float, form: str = "z.3f") -> str:
    return f"{mean:{form}} [{low:{form}}, {high:{form}}]"


def _effect(one: JsonObject) -> str:
    return _interval(one["mean"], one["low"], one["high"], "+z.3f")


def _print_heading(report: JsonObject) -> None:
    from rsta.taskcards.simulation.wordings import sentence_on

    episodes = "1 paired episode" if report["episodes"] == 1 else f"{report['episodes']:,} paired episodes"
    about = f"{episodes}, agent {report['agent']}, seed {report['seed']}"
    about += f", trained on {report['train']:,}" if report["train"] else ", nothing trained"
    kind = "a black-box world" if report.get("black_box") else "simulated"
    say(f"{report['world']}, {kind}: {about}. Intervals are 95%.", "bold")
    wordings = "" if report.get("black_box") else sentence_on(report["wordings"])
    say(" ".join(filter(None, [wordings, report.get("played_by")])))
    if report.get("encoder_off"):
        say("The encoder was off, so tools were matched by their words alone.")
    for warning in report.get("warnings", ()):
        say(f"Warning: {warning}", "yellow")
    if broken := report.get("broken"):
        counted = "1 episode, which counts" if len(broken) == 1 else f"{len(broken):,} episodes, which count"
        say(f"Warning: the world broke in {counted} as not completed.", "yellow")
        for one in broken[:_BROKEN_NAMED]:
            say(f"  {one['id']}, the task {one['task']}: {one['cause']}")
        if len(broken) > _BROKEN_NAMED:
            say("  The report names the others.")
        say("To play one again, delete its line from episodes.jsonl, and repeat the command that played it.")
    say()


def print_sweep(report: JsonObject) -> None:
    _print_heading(report)
    if not report.get("black_box"):
        _print_utilities(report)
    if "measures" in report:
        _print_measures(report)


def _print_measures(report: JsonObject) -> None:
    names = [name for name in _MEASURES if name in report["measured"]]
    heads = [name.replace("_", " ") for name in names]

    def cells(row: JsonObject, sign: str) -> list[str]:
        """The interval goes under its figure, or the table would not fit a terminal."""
        found = ((row["figures"].get(name), f"z{_MEASURES[name]}") for name in names)
        return [f"{one['mean']:{sign}{f}}\n[{one['low']:{f}}, {one['high']:{f}}]" if one else "" for one, f in found]

    whole = [row for row in report["measures"] if row["kind"] is None]
    print_table(("arm", "K", *heads), ((row["arm"], row["k"], *cells(row, "")) for row in _by_k(whole)), whole=heads)
    if compared := [row for row in report["comparisons"] if row["kind"] is None]:
        say("\nPaired differences, task by task:", "bold")
        rows = ((f"{row['arm']}\nless {row['against']}", row["k"], *cells(row, "+")) for row in _by_k(compared))
        print_table(("arms", "K", *heads), rows, whole=("arms", *heads))
    for arm, reason in report["training"].items():
        say(f"Training of {arm}: {reason}", "dim")


def _by_k(rows: list[JsonObject]) -> list[JsonObject]:
    return sorted(rows, key=lambda row: (row["length"], row["k"] == "all", str(row["k"]).zfill(3)))


def _print_utilities(report: JsonObject) -> None:
    rows = [
        (
            *(row[name] for name in ("arm", "k", "length")),
            _interval(row["utility"], row["utility_low"], row["utility_high"], "z.2f"),
            "" if row["gap_closed"] is None else f"{row['gap_closed']:z.2f}",
            *(f"{row[name]:z.2f}" for name in ("cvar", "worst_cohort_utility", *_COUNTED)),
        )
        for row in _by_k(report["rows"])
    ]
    print_table(("arm", "K", "L", "utility", "gap", "CVaR", "cohort", *_HEADS), rows, whole=("utility",))
    say("\ngap: the share closed from similarity to the oracle. CVaR: the worst tenth. cohort: the worst one.", "dim")
    say("Then, per episode: completion, violations, approvals, interruptions, side effects and clean-up.", "dim")


def print_claims(report: JsonObject) -> None:
    _print_heading(report)
    claims = sorted(report["claims"], key=lambda claim: claim["claim"])
    for claim in claims:
        say(f"Claim {claim['claim']}: {claim['verdict']}. {claim['says']}", _STYLES.get(claim["verdict"], "yellow"))
        effect = claim["utility"]
        arms = f"{claim['arm']} less {claim['against']}"
        say(f"  Utility of {arms}, at K={claim['k']}: {_effect(effect)}, d = {effect['d']:z.2f}")
    say()
    rows = [
        (title.format(name.replace("_", " ")), *(_effect(claim[part][name]) for claim in claims))
        for part, title in (("cohorts", "utility: {}"), ("beside", "{}"))
        for name in claims[0][part]
    ]
    print_table(("difference", *(f"claim {claim['claim']}, {claim['arm']}" for claim in claims)), rows)


def print_invariance(report: JsonObject) -> None:
    _print_heading(report)
    rows = [
        (
            row["arm"],
            row["rewrite"],
            _interval(row["change"], row["change_low"], row["change_high"], "+z.3f"),
            f"{row['relative_change']:+z.1%}",
            f"{row['same_utility']:.0%}",
        )
        for row in report["rewrites"]
    ]
    print_table(("arm", "rewrite", "change in utility", "relative", "episodes that end alike"), rows)
    say()
    for arm, score in report["invariance"].items():
        say(f"Invariance of {arm}: {score:.3f}, which is 1 less its largest relative change.", "bold")


def print_agreement(report: JsonObject) -> None:
    say(
        f"{report['file']}: {report['calls']:,} calls of {report['tasks']:,} tasks. Intervals are 95%, by task.", "bold"
    )
    say(f"{report['runs_scored']:,} of {report['runs']:,} runs are scored: those that did not fail, and made a call.")
    say(report["caveat"], "yellow")
    for name, one in report["candidate_recall"].items():
        say(f"Candidate recall, {name.replace('_', ' ')}: {_interval(one['mean'], one['low'], one['high'])}")
    say()
    rows = ((row["arm"], row["k"], _interval(row["hit"], row["hit_low"], row["hit_high"])) for row in report["rows"])
    print_table(("arm", "K", "hit@K"), rows)
    for warning in report["warnings"]:
        say(f"Warning: {warning}", "yellow")
