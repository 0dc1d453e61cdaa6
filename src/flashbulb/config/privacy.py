"""The settings of consent, studies and retention."""

from typing import Annotated

from pydantic import Field

from flashbulb.config.kinds import Positive, Section, Size


class Privacy(Section):
    """Whose pictures and words may be stored."""

    opt_in: bool | None = None
    """Store and enrol nobody without consent. Unset, it is as the store was last told, or off."""
    mask_others: bool | None = None
    """Paint out every other face in what is stored. Unset: if the store or `opt_in` says so."""

    mask_strangers: bool | None = None
    """Paint out faces that are not recognised. Unset: once anyone has been erased."""

    @property
    def masks(self) -> bool:
        return bool(self.opt_in) if self.mask_others is None else self.mask_others


class Study(Section):
    """What is recorded for later analysis."""

    log_recall: bool | None = None
    """Log each question with what it recalled. Unset, it is as the store was last told, or off."""
    full_log: bool | None = None
    """Keep the whole decision log. Unset, it is as the store was last told, or off."""


class Retention(Section):
    """How long scenes stay. A pinned scene and a first meeting always do."""

    max_age_days: Annotated[Positive, Field(le=100_000)] | None = None
    """Drop scenes and log entries that are older. A scene that arrives old stays this long."""
    max_scenes: Annotated[int, Field(ge=1)] | None = None
    """The most that one person has. The least memorable and most redundant go first."""
    min_free_mb: Size = 200.0
    """With less free on the store's disk, nothing more is stored, and nothing is deleted."""
