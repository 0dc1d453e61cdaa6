"""What sort of thing a turn says, as directions in the space of the built-in sentence model.

`training/recall.py` fits them. They cost one product with the vectors that the index holds anyway.
"""

from functools import cache
from pathlib import Path
from typing import Literal

import numpy as np

from flashbulb.records import Vector

TRAITS_FILE = Path(__file__).with_name("traits.npz")

Trait = Literal["tells", "changes", "stands", "shows"]
"""It tells something of their life; it tells of a change; it is a standing fact or preference;
it shows something."""


@cache
def direction(trait: Trait) -> tuple[Vector, float]:
    """The weights and the bias of its log odds."""
    with np.load(TRAITS_FILE, allow_pickle=False) as file:
        fitted = file[trait].astype(np.float32)
    return fitted[:-1], float(fitted[-1])
