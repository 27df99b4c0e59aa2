"""Fits the small models over terms that stand where word lists would: linear classifiers, and associations."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import optimize, sparse, special

from rsta.core.text.classifier import BIAS, TermClassifier
from rsta.core.values import Floats
from rsta.rankers.features.learned_words import Associations, term_weight

_FEWEST_GROUPS = 4
"""A term counts only if this many unrelated services have it, so that no model can know one service by its words."""
_WIDTH, _EPOCHS, _BATCH, _RATE, _DECAY, _DROPOUT = 24, 8, 256, 0.01, 1.5, 0.25


class Labelled(NamedTuple):
    group: str
    terms: Sequence[str]
    answers: Sequence[float]
    """From 0 to 1, or NaN where the data does not say."""
    weight: float


class Ranked(NamedTuple):
    group: str
    cues: Sequence[str]
    tools: Sequence[tuple[str, ...]]
    prior: Floats
    """The scores that the associations are to correct."""
    credit: Floats
    weight: float


def vocabulary(texts: Iterable[tuple[str, Sequence[str]]]) -> list[str]:
    """The terms that several groups share. Of a corpus with few groups, those that most of them share."""
    groups, everyone = defaultdict(set), set()
    for group, terms in texts:
        everyone.add(group)
        for term in terms:
            groups[term].add(group)
    return sorted(term for term, having in groups.items() if len(having) >= min(_FEWEST_GROUPS, len(everyone) // 2))


def _matrix(texts: Sequence[Sequence[str]], terms: Sequence[str], weighted: bool = False) -> Any:
    places = {term: at for at, term in enumerate(terms)}
    rows = [sorted({places[term] for term in text if term in places}) for text in texts]
    columns = np.array([place for row in rows for place in row], dtype=np.int32)
    weights = np.array([term_weight(term) if weighted else 1.0 for term in terms], dtype=np.float32)
    starts = np.cumsum([0, *map(len, rows)])
    return sparse.csr_matrix((weights[columns], columns, starts), shape=(len(rows), len(terms)))


def fit_classifier(examples: Sequence[Labelled], questions: int, penalty: float) -> TermClassifier:
    """Logistic regression with a ridge penalty."""
    terms = [BIAS, *vocabulary((example.group, example.terms) for example in examples)]
    table = _matrix([(BIAS, *example.terms) for example in examples], terms)
    answers = np.array([example.answers for example in examples], dtype=float).reshape(-1, questions)
    weights = np.array([example.weight for example in examples])[:, None] * ~np.isnan(answers)
    answers = np.nan_to_num(answers)

    def loss(flat: NDArray[Any]) -> tuple[float, NDArray[Any]]:
        coefficients = flat.reshape(len(terms), questions)
        odds = table @ coefficients
        surprise = (weights * (np.logaddexp(0, odds) - answers * odds)).sum() + penalty / 2 * (flat**2).sum()
        return surprise, (table.T @ (weights * (special.expit(odds) - answers))).ravel() + penalty * flat

    start = np.zeros(len(terms) * questions)
    fitted = optimize.minimize(loss, start, jac=True, method="L-BFGS-B", options={"maxiter": 80}).x
    return TermClassifier(dict(zip(terms, fitted.reshape(len(terms), questions).round(2).tolist(), strict=True)))


def fit_associations(examples: Sequence[Ranked]) -> Associations:
    """Minimises the cross-entropy of a softmax over each example's tools, by AdamW, with terms dropped at random."""
    random = np.random.default_rng(0)
    numbers: dict[tuple[str, ...], int] = {}
    offered = [np.array([numbers.setdefault(tool, len(numbers)) for tool in one.tools]) for one in examples]
    cues = [BIAS, *vocabulary((one.group, one.cues) for one in examples)]
    called = ((one.group, one.tools[at]) for one in examples for at in np.flatnonzero(one.credit).tolist())
    tool_terms = [BIAS, *vocabulary(called)]
    moments = _matrix([one.cues for one in examples], cues, weighted=True)
    tools = _matrix(list(numbers), tool_terms, weighted=True)
    vectors = [random.normal(0, 0.03, (len(terms), _WIDTH)).astype(np.float32) for terms in (cues, tool_terms)]
    means, squares = [np.zeros_like(one) for one in vectors], [np.zeros_like(one) for one in vectors]
    batches = [
        batch
        for _ in range(_EPOCHS if examples else 0)
        for batch in np.array_split(random.permutation(len(examples)), -(-len(examples) // _BATCH))
    ]
    for step, batch in enumerate(batches, 1):
        said = _dropped(moments[batch], random)
        described = _dropped(tools[np.concatenate([offered[at] for at in batch])], random)
        gradients = _gradients([examples[at] for at in batch], said, described, vectors)
        rate = _RATE * (1.05 - step / len(batches))
        for vector, mean, square, gradient in zip(vectors, means, squares, gradients, strict=True):
            mean += 0.1 * (gradient - mean)
            square += 0.01 * (gradient**2 - square)
            # The large constant below the root keeps a rare term from moving as far as a common one.
            vector -= rate * (mean / (np.sqrt(square / (1 - 0.99**step)) + 0.1) + _DECAY * vector)
    cue_vectors, tool_vectors = (one.astype(np.float16).astype(np.float32) for one in vectors)
    return Associations(cues, cue_vectors, tool_terms, tool_vectors)


def _dropped(table: Any, random: np.random.Generator) -> Any:
    table.data = table.data * (random.random(len(table.data)) >= _DROPOUT).astype(np.float32) / (1 - _DROPOUT)
    return table


def _gradients(examples: Sequence[Ranked], said: Any, described: Any, vectors: Sequence[Floats]) -> list[Floats]:
    sizes = np.array([len(one.tools) for one in examples])
    starts, owner = np.cumsum(sizes) - sizes, np.repeat(np.arange(len(sizes)), sizes)
    moment, tool = np.tanh(said @ vectors[0]), described @ vectors[1]
    raw = (moment[owner] * tool).sum(axis=1) + np.concatenate([one.prior for one in examples])
    target = np.concatenate([one.credit / one.credit.sum() for one in examples])
    error = (grouped_softmax(raw, starts, sizes) - target) * np.array([one.weight for one in examples])[owner]
    error = error.astype(np.float32)[:, None]
    return [said.T @ (np.add.reduceat(error * tool, starts) * (1 - moment**2)), described.T @ (error * moment[owner])]


def grouped_softmax(raw: NDArray[Any], starts: NDArray[Any], sizes: NDArray[Any]) -> NDArray[Any]:
    """A softmax within each of the groups that lie end to end."""
    exponent = np.exp(raw - np.repeat(np.maximum.reduceat(raw, starts), sizes))
    return np.asarray(exponent / np.repeat(np.add.reduceat(exponent, starts), sizes))
