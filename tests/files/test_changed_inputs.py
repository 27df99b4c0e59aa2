"""Whatever is changed in a text or a file, its parser reads it or refuses it with a message."""

from contextlib import suppress
from datetime import date
from pathlib import Path
from random import Random

import pytest

from benchmarks.parsers import PARSERS, changed
from rsta.core.errors import RstaError
from rsta.core.text.clauses import MAX_CLAUSES, clauses
from rsta.core.text.words import terms
from rsta.principal.parsing.instructions import wishes_of
from rsta.principal.wishes import Wishes


@pytest.mark.parametrize("name", PARSERS)
def test_a_changed_sample_is_read_or_refused(name):
    parser, random, path = PARSERS[name], Random(0), Path("sample")
    for sample in parser.samples:
        path.write_bytes(sample.encode())
        parser.read(sample, path)  # or the changes would only try the first check
    for _ in range(120):
        path.write_bytes((text := changed(random.choice(parser.samples), random)).encode())
        with suppress(RstaError):
            parser.read(text, path)


@pytest.mark.parametrize("letter", ["İ", "ı"])
def test_numbers_and_days_typed_on_a_turkish_keyboard_are_read(letter):
    text = "Six buns by Friday for fifty dollars max".replace("i", letter)
    wishes = wishes_of([(text, date(2026, 2, 2))], Wishes())
    assert (wishes.needs[0].quantity, wishes.deadline, wishes.budget) == (6, date(2026, 2, 6), 50)


def test_splitting_into_clauses_keeps_every_step_in_order():
    random = Random(0)
    for count in (1, 3, 30, 150):
        steps = [f"read file{number}" for number in range(count)]
        text = "".join(step + random.choice([". ", ", then ", "    and ", "\n\n"]) for step in steps[:-1]) + steps[-1]
        assert len(found := clauses(text)) == min(count, MAX_CLAUSES)
        assert terms(" ".join(found)) == terms(" ".join(steps))
