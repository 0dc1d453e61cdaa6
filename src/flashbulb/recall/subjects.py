"""Whom a question is about. "My brother's dog" is not the sister's, however alike the two read."""

import numpy as np

from flashbulb.recall.index import Index
from flashbulb.recall.query import Query
from flashbulb.recall.ranking import Mask
from flashbulb.stems import stems

_RELATIVES = [
    frozenset(stems(names))
    for names in (
        "mother mum mom mummy mommy mam mammy mama ma parents",
        "father dad daddy papa pa parents",
        "brother bro sibling",
        "sister sis sibling",
        "son boy kid child children",
        "daughter girl kid child children",
        "husband hubby partner",
        "wife missus partner",
        "grandmother grandma granny gran nan nana grandparents",
        "grandfather grandpa grandad granddad grandparents",
        "grandson grandchild grandchildren grandkid",
        "granddaughter grandchild grandchildren grandkid",
        "aunt auntie",
        "uncle",
        "niece",
        "nephew",
        "cousin",
    )
]
_VAGUE = frozenset(
    stems("parents sibling kid child children partner boy girl ma pa bro sis")
).union(stems("grandparents grandchild grandchildren grandkid"))


def of_another(index: Index, query: Query) -> Mask:
    """The rows that tell of another relative, and do not follow talk of the one who is meant."""
    wanted = [names for names in _RELATIVES if (names - _VAGUE) & query.stems]
    if not wanted:
        return np.zeros(len(index), np.bool_)
    others = frozenset[str]().union(*_RELATIVES).difference(_VAGUE, *wanted)
    meant = _holding(index, frozenset[str]().union(*wanted)).astype(np.float32)
    near = meant + index.sittings.shifted(meant, -1) + index.sittings.shifted(meant, -2)
    return np.asarray(_holding(index, others) & (near == 0))


def _holding(index: Index, names: frozenset[str]) -> Mask:
    held = np.zeros(len(index), np.bool_)
    for stem in filter(index.has_heard, names):
        held |= index.utterance_words.holders(stem) > 0
    return held
