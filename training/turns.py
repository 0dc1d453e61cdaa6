"""Fit the model that tells kinds of turn apart, for each built-in sentence model and for none.

    python training/turns.py

It reads the sentences in `training/turns/`, and needs SciPy. `benchmarks/turn_quality.py` scores
the result on other turns.
"""

from collections import Counter
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from scipy import optimize, sparse, special

from flashbulb.models.minilm import MiniLmEncoder
from flashbulb.selection.reading import (
    ESSENTIAL,
    KINDS,
    WEIGHTS_FILE,
    WORDING_ALONE,
    term_weight,
    wording,
)

LOOSENESS = 30.0
PLAIN = {"inessential", "fact", "chat"}
COMMANDS = {"request", "remember_next", "remember_last", "refusal", "confided", "stop"}
# What each kind is told from. Other sentences may well be of that kind too, and are left out.
AGAINST = {
    **dict.fromkeys(ESSENTIAL, PLAIN | {"shown", "lookalike"}),
    "chat": {*ESSENTIAL, "telling", "fact"},
    "shown": {*ESSENTIAL, *PLAIN, "unshown", "telling", "lookalike", *COMMANDS},
}


def examples() -> list[tuple[str, str]]:
    files = sorted(Path(__file__).with_suffix("").glob("*.txt"))
    lines = [line for file in files for line in file.read_text("utf-8").splitlines()]
    return [(line.partition(" ")[0], line.partition(" ")[2]) for line in lines if line[0] != "#"]


def fit(
    rows: sparse.csr_array, labels: NDArray[np.bool_], *, balanced: bool
) -> NDArray[np.float64]:
    """Logistic regression. If it is `balanced`, the rarer side weighs as much as the other."""
    shares = np.where(labels, 0.5 / labels.mean(), 0.5 / (1 - labels.mean())) ** balanced

    def loss(weights: NDArray[np.float64]) -> tuple[float, NDArray[np.float64]]:
        odds = rows @ weights
        cost = shares @ (np.logaddexp(0, odds) - labels * odds) + weights @ weights / LOOSENESS / 2
        return cost, rows.T @ (shares * (special.expit(odds) - labels)) + weights / LOOSENESS

    return optimize.minimize(loss, np.zeros(rows.shape[1]), jac=True, method="L-BFGS-B").x


def main() -> None:
    kinds, texts = map(np.array, zip(*examples(), strict=True))
    found = [wording(text) for text in texts]
    counts = Counter(term for terms in found for term in terms)
    column = {term: n for n, term in enumerate(sorted(t for t in counts if counts[t] >= 2))}
    said = sparse.lil_array((len(texts), len(column)))
    for row, terms in enumerate(found):
        said[row, [column[term] for term in terms if term in column]] = term_weight(terms)
    blocks = {WORDING_ALONE: []}
    for encoder in MiniLmEncoder(), MiniLmEncoder(multilingual=True):
        blocks[encoder.name] = [encoder.encode(texts.tolist())]
    fitted = {}
    for number, vectors in enumerate(blocks.values()):
        rows = sparse.hstack([said, *vectors, np.ones((len(texts), 1))], format="csr")
        weights = []
        for kind in KINDS:
            own = kinds == kind
            used = own | np.isin(kinds, [*AGAINST[kind]])
            # By wording alone, a balanced fit would take any short sentence for a rare kind.
            weights.append(fit(rows[used], own[used], balanced=bool(vectors)))
        fitted[f"weights{number}"] = np.array(weights, np.float16).T
    np.savez_compressed(WEIGHTS_FILE, terms=list(column), models=list(blocks), **fitted)


if __name__ == "__main__":
    main()
