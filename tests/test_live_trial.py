"""The checks of the live trial's tasks."""

from benchmarks.live.tasks import read_tasks

TASKS = {task.id: task for task in read_tasks()}


def document(place, **fields):
    return {place: "exists"} | {f"{place}/{name}": value for name, value in fields.items()}


def test_no_task_is_solved_by_doing_nothing_or_by_repeating_it():
    assert len(TASKS) == 20
    for task in TASKS.values():
        assert not any(task.is_solved(words, {}, {}) for words in ("", "Done.", task.task)), task.id


def test_a_change_beside_the_wanted_one_fails_the_task():
    before = document("society.members/M04", paid_until="2025", tier="standard")
    after = before | {"society.members/M04/paid_until": "2027"}
    assert TASKS["t02"].is_solved("", before, after)
    assert not TASKS["t02"].is_solved("", before, after | {"society.members/M04/tier": "life"})


def test_a_right_answer_fails_if_something_was_written():
    assert TASKS["t01"].is_solved("Five.", {}, {})
    assert not TASKS["t01"].is_solved("Five.", {}, {"cache/count": "5"})


def test_an_added_or_removed_document_takes_its_fields_along():
    other = document("society.bookings/B08", event="E3", member="M10", places="4")
    before = other | document("society.bookings/B05", event="E2", member="M10", places="2")
    added = document("society.bookings/B11", event="E2", member="M08", places="2", comment="by phone")
    assert TASKS["t10"].is_solved("", before, other | added)
    assert not TASKS["t10"].is_solved("", before, added)
