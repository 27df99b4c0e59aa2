"""Fuzzes the text and file parsers that rsta has of its own, for crashes and for time.

    python -m benchmarks.parsers [--rounds 2000] [--seed 0] [--only NAME]

Each parser gets its samples with random changes, and then with one piece repeated 2,000 and 20,000 times over. It may
refuse with an RstaError. Any other exception is a crash, and over thirty times the CPU time for ten times the text is
too slow. Both are printed, and the exit code is then 1.
"""

import argparse
import json
import re
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from datetime import date
from pathlib import Path
from random import Random

from rsta.candidates.grounding.facts import facts_of
from rsta.candidates.transcript import read_messages
from rsta.config.loader import load_config
from rsta.core.errors import RstaError
from rsta.core.files.documents import read_document
from rsta.core.redaction import Redactor
from rsta.core.state import Step
from rsta.core.text.clauses import clauses, consents, refused_terms
from rsta.core.text.instructions import literals, opening_terms
from rsta.core.text.words import terms
from rsta.core.values import Json
from rsta.learning.ingest.importing.formats import runs_in
from rsta.learning.ingest.importing.runs import UncheckedRun, checked
from rsta.learning.ingest.outcomes.sheets import Layout, read_sheet
from rsta.principal.parsing.instructions import follows_up, stances_in, unread_limits, wishes_of
from rsta.principal.wishes import Wishes
from rsta.sources.openapi.prose import plain
from rsta.sources.tables.numerals import read_number
from rsta.sources.tables.tables import read_table
from rsta.sources.tools.effects import infer_effect
from rsta.sources.tools.tool_lists import read_tool_file, read_tools

MOST_GROWTH, SIZES = 30, (2_000, 20_000)
_TOO_QUICK_TO_MATTER = 0.1
_PIECES = [
    *" \n\r\t\0,;.:-'\"\\/#&*!|<>[]{}()$€%_09aAeİıſK²٣中\u202e\ufeff",
    *("1e999", "9" * 30, "NaN", "null", "2026-02-30", "1,2.3", "\\ud800", " and ", " no ", "<<: ", "${", "- ", "a: "),
]
_VALUES: list[Json] = [None, True, 0, -1, 1.5, 10**30, "", "x", "{", [], [None], [[]], {}, {"type": []}, {"$ref": "#"}]
_TOKEN = re.compile(r"\w+|\W")


@dataclass(frozen=True)
class Parser:
    read: Callable[[str, Path], object]
    """Takes the text, and a file that holds it."""
    samples: tuple[str, ...]


def _requests(text: str, _: Path) -> object:
    return [read(text) for read in (terms, clauses, consents, refused_terms, literals, opening_terms)]


def _wishes(text: str, _: Path) -> object:
    wishes = wishes_of([(text, date(2026, 1, 31))], Wishes(budget=9.0))
    return unread_limits(text, wishes), stances_in(text), follows_up(text)


def _masks(text: str, _: Path) -> object:
    return Redactor(["iban"], [r"\b\d{16}\b"], ["s3cret-value"], "k" * 16).masks().hide(text)


def _runs(_: str, path: Path) -> None:
    for found in runs_in(path):
        if isinstance(found, UncheckedRun):
            with suppress(RstaError):
                run = checked(found.run)
                steps = [event for event in read_messages(run.messages)[0] if isinstance(event, Step)]
                assert run.trajectory_id and all(step.key for step in steps) and (run.time, run.ending())


def _span(number: int, attributes: dict[str, Json]) -> Json:
    tags = [{"key": key, "type": "string", "value": value} for key, value in attributes.items()]
    return {"spanID": str(number), "startTime": number, "duration": 1, "references": [], "tags": tags}


_CALL = {"toolCallId": "1", "toolName": "get", "input": {"id": 1}}
_CHAT: list[Json] = [
    {"role": "user", "parts": [{"text": "Get 1"}]},
    {"role": "assistant", "content": [{"type": "tool-call", **_CALL}], "tool_calls": [{"name": "put", "args": {}}]},
    {"role": "tool", "content": [{"type": "tool-result", **_CALL, "output": {"type": "json", "value": 2}}]},
    {"type": "mcp_call", "id": "2", "name": "get", "arguments": "{}", "output": "ok"},
    {"type": "tool", "data": {"tool_call_id": "3", "content": [{"json": 1}]}},
]
_SPANS = [
    _span(1, {"ai.prompt.messages": _CHAT, "ai.response.toolCalls": [_CALL], "ai.response.text": "Hm"}),
    _span(2, {"gen_ai.tool.name": "get", "input.value": {"args": [1], "kwargs": {}}, "output.value": _CHAT[-1]}),
    _span(3, {"llm.input_messages.0.message.role": "user", "llm.input_messages.0.message.content": "Again"}),
]
_RUNS = (
    {"id": 1, "started_at": "2026-01-31T10:00:00", "messages": _CHAT, "outcome": {"success": True}},
    {"request": {"contents": _CHAT[:1], "tools": [{"name": "get"}]}, "response": {"id": "r", "output": _CHAT[3:]}},
    {"data": [{"traceID": "t", "spans": _SPANS}]},
    {"simulations": [{"id": "s", "reward_info": {"reward": 1}, "messages": [{"role": "user", "content": "Hi"}]}]},
)
_SCHEMA = {"type": "object", "properties": {"id": {"type": "string", "enum": ["a"]}, "n": {"anyOf": [{"items": {}}]}}}
_OPERATION = {
    "operationId": "put_loaf",
    "summary": "Puts a <b>loaf</b> [there](x).",
    "parameters": [{"name": "id", "in": "path", "required": True, "schema": {"type": "integer"}}],
    "requestBody": {"content": {"application/json": {"schema": {"$ref": "#/components/schemas/Loaf"}}}},
    "responses": {"200": {"content": {"application/json": {"schema": {"allOf": [_SCHEMA]}}}}},
}
_TOOL_FILES = (
    [{"name": "get", "description": "Gets it.", "inputSchema": _SCHEMA | {"required": ["id"]}, "annotations": {}}],
    {"openapi": "3.0.0", "paths": {"/loaves/{id}": {"put": _OPERATION}}, "components": {"schemas": {"Loaf": _SCHEMA}}},
)
_WORDS = (
    "Refund $1,200.50 on order A-17, and then don't email 'ann@example.com'. Yes, commit notes/a.md.",
    "Buy two oat milks and a dozen eggs between $5 and 20 dollars each, no nuts or soy, by March 3rd, 2027.",
    "I am allergic to nuts, milk. Gluten- and egg-free, twenty-five euros in total, within three business days.",
    "Actually vegan is fine, I prefer rye; arrive before next Friday or by the 31st, 5k max",
    "Six rolls and nine buns by Friday, for fifty dollars",
    "Buns in six working days. Rolls by April 9th, for six hundred dollars",
)
PARSERS = {
    "requests": Parser(_requests, _WORDS),
    "results": Parser(
        lambda text, _: facts_of(Step("list_notes", {"path": "notes"}, text)),
        ("Found:\n- id: a1\n  title: 'B' (2 KB)\n| k | v |\n|---|---|\n| a | 1 |", "[{'id': 1, 'at': Decimal('2')}]"),
    ),
    "wishes": Parser(_wishes, _WORDS),
    "masks": Parser(_masks, ("IBAN: DE89 3704, card 4111111111111111", '{"iban": "DE893704", "a": ["s3cret-value"]}')),
    "numbers": Parser(lambda text, _: read_number(text), ("$1,200.50", "(1.200,5 €)", "-12 345e3 %")),
    "descriptions": Parser(
        lambda text, _: (infer_effect(text[:20], text), plain(text, 300)),
        ("delete_file Removes a <b>file</b> [for good](x). Does not read it.\n Args: path",),
    ),
    "tables": Parser(
        lambda _, path: read_table(path, keys=["sku"]),
        (
            'sku;price;when\nA-1;"1.200,5";2026-01-31\nB-2;7;31/01/2026\n',
            '{"sku": "A", "n": 1}\n{"sku": "B", "n": [2]}\n',
        ),
    ),
    "outcome sheets": Parser(
        lambda _, path: read_sheet(path, Layout()),
        ("trajectory_id,success,cost,match,event\nt_1,yes,$1.50,40%,return\nt_2,0,,0.5,\n",),
    ),
    "documents": Parser(
        lambda _, path: read_document(path),
        ("a: &x [1, 0o7, 2026-01-31]\nb: {<<: {c: *x}, d: !!str 1}\n", '{"a": [1e3]}'),
    ),
    "configurations": Parser(
        lambda _, path: load_config(path),
        (
            "let: {'big(x)': x > 5}\nrules:\n- {name: r, object: a.*, when: big(args.n), "
            "require: {verify: b, within: 9m}}\n",
        ),
    ),
    "tool files": Parser(lambda _, path: read_tools(read_tool_file(path)[0]), tuple(map(json.dumps, _TOOL_FILES))),
    "recorded runs": Parser(_runs, tuple(map(json.dumps, _RUNS))),
}


def changed(sample: str, random: Random) -> str:
    """JSON mostly keeps its syntax and gets values of other types. Other text gets other tokens and letters."""
    with suppress(ValueError):
        document = [json.loads(sample)]
        if random.random() < 0.8:
            for _ in range(random.randint(1, 2)):
                holder, key = random.choice(list(_places(document)))
                holder[key] = json.loads(json.dumps(random.choice(_VALUES)))
            return json.dumps(document[0])
    tokens = _TOKEN.findall(sample)
    for _ in range(random.randint(1, 4)):
        at, piece = random.randrange(len(tokens)), random.choice(_PIECES)
        other_case = tokens[at].translate(str.maketrans("isk", random.choice(["İſK", "ıSK"])))
        tokens[at] = random.choice(["", piece, tokens[at] + piece, random.choice(tokens), other_case])
    return "".join(tokens)


def _places(node: Json) -> Iterator[tuple[Json, Json]]:
    for key in node if isinstance(node, dict) else range(len(node)) if isinstance(node, list) else ():
        yield node, key
        yield from _places(node[key])


def seconds(parser: Parser, text: str, path: Path) -> float:
    """Raises what the parser raises, unless that is a refusal."""
    path.write_bytes(text.encode())
    start = time.process_time()
    with suppress(RstaError):
        parser.read(text, path)
    return time.process_time() - start


def faults(parser: Parser, rounds: int, random: Random, path: Path) -> Iterator[str]:
    for number in range(rounds):
        sample = random.choice(parser.samples)
        texts = [changed(sample, random)]
        if number % 10 == 0:
            at = random.randrange(len(sample))
            piece = random.choice([random.choice(_PIECES), sample[at : at + random.randint(1, 30)]])
            texts = [sample[:at] + piece * (size // len(piece)) + sample[at:] for size in SIZES]
        try:
            times = [seconds(parser, text, path) for text in texts]
        except Exception as error:
            yield f"{type(error).__name__}: {str(error)[:60]}\n    on {texts[0][:1_500]!r}"
            continue
        if times[-1] > max(_TOO_QUICK_TO_MATTER, MOST_GROWTH * times[0]):
            yield f"Too slow on repeats of {piece!r}\n    after {sample[:at][-40:]!r}: {times[-1]:.1f} s"


def main() -> int:
    arguments = argparse.ArgumentParser(description=__doc__)
    arguments.add_argument("--rounds", type=int, default=2_000)
    arguments.add_argument("--seed", type=int, default=0)
    arguments.add_argument("--only", default="")
    options, total = arguments.parse_args(), 0
    with tempfile.TemporaryDirectory() as folder:
        for name in (name for name in PARSERS if options.only in name):
            found = faults(PARSERS[name], options.rounds, Random(options.seed), Path(folder, "sample"))
            distinct = {fault.partition("\n")[0]: fault for fault in found}
            total += len(distinct)
            print(
                f"{name}: {len(distinct)} faults in {options.rounds:,} rounds",
                *distinct.values(),
                sep="\n  ",
                flush=True,
            )
    return int(total > 0)


if __name__ == "__main__":
    sys.exit(main())
