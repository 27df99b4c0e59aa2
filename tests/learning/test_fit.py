"""The fit model on made-up moments, in which the bundled model cannot tell the tools apart."""

import json
from random import Random

import numpy as np

from rsta.core.inventory import Chances, Features, Ranking
from rsta.core.state import State, Step, Utterance
from rsta.learning.train.choices import Choices
from rsta.learning.train.fit import Example, train_fit
from rsta.learning.train.linear import train_linear
from rsta.rankers.learned.features import DecisionFeatures
from rsta.rankers.learned.fit import Fit, prior_of, tool_rows
from rsta.rankers.learned.linear import cues_of

TOOLS = ("op_a", "op_b", "op_c", "op_d")


def decision_features(text, *called, right=(0.4, 0.3, 0.299, 0.001)):
    state = State((Utterance("principal", text), *(Step(name, {}, "ok") for name in called)))
    features = Features(("flat",), TOOLS, np.zeros((len(TOOLS), 1), dtype=np.float32))
    return DecisionFeatures(Ranking([], features, Chances(list(right), [], 0.0, 0.0), [], [], []), state, {})


def trained(lessons, places=lambda task: (0, 0, 0, 0)):
    examples = [
        Example(
            task=str(task),
            tools=TOOLS,
            values=one.ranking.features.values.astype(np.float16),
            prior=prior_of(one.ranking.chances),
            rows=tool_rows(one),
            places=np.array(places(task)),
            called=TOOLS.index(name),
            weight=1.0,
            cues=cues_of(one.state),
        )
        for task, (one, name) in enumerate(lessons)
    ]
    return Fit.from_json(json.loads(json.dumps(train_fit(examples, ["flat"], {}).as_json())))


def lead(fit, one):
    return TOOLS[int(np.argmax(fit.correct(one).right))]


JARGON = [
    (decision_features("flurb the van"), "op_b"),
    (decision_features("snarf the van"), "op_c"),
    (decision_features("flurb it", "op_b"), "op_a"),
] * 10


def test_it_learns_which_words_and_which_calls_lead_to_a_tool():
    fit = trained(JARGON)
    moments = (
        decision_features("Could you flurb my bike?"),
        decision_features("snarfing needed"),
        decision_features("flurb my bike", "op_b"),
    )
    assert [lead(fit, one) for one in moments] == ["op_b", "op_c", "op_a"]


def test_a_request_for_a_tool_that_the_log_never_saw_keeps_its_chances():
    strange = decision_features("flurb the van", right=(0.05, 0.03, 0.02, 0.9))
    assert np.allclose(trained(JARGON).correct(strange).right, strange.ranking.chances.right, atol=0.01)


def test_taking_whatever_is_shown_first_teaches_nothing():
    first = ["op_c"] * 36 + ["op_a", "op_b"] * 2
    fit = trained(
        [(decision_features("do it"), name) for name in first],
        lambda task: [1 if name == first[task] else 2 for name in TOOLS],
    )
    assert lead(fit, decision_features("do it")) == "op_a"


def test_the_trees_are_not_shown_what_the_linear_model_remembers_of_the_same_task():
    """Each word is shared by two tasks and means nothing, so only a leak can favour the tool that was called."""
    called = [Random(task).randrange(2) for task in range(200)]
    cues = [{f"said:{task // 2}": 3.0} for task in range(200)]
    choices = Choices([2] * 200, called, [1.0] * 200)
    linear, unseen = train_linear(choices, np.zeros(400), TOOLS[:2] * 200, cues, [f"{n:03}" for n in range(200)])
    seen = np.concatenate([linear.added(own, TOOLS[:2]) for own in cues])
    assert choices.chances(seen)[choices.called].mean() > 0.6
    assert choices.chances(unseen)[choices.called].mean() == 0.5
