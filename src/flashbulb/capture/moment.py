"""A moment: who, when and where, with any of words, affect and a picture."""

from dataclasses import dataclass, field
from datetime import datetime
from typing import Literal

from flashbulb.pictures import encode_jpeg
from flashbulb.quality import Quality, assess
from flashbulb.records import AGENT, DEFAULT_SOURCE, Affect, Face, Frame, Kind, Vector
from flashbulb.selection.commands import Command


class Picture:
    """A frame, with all that is worked out from it. So that goes when the picture does."""

    def __init__(self, frame: Frame, faces: tuple[Face, ...] = ()) -> None:
        self.at, self.source, self.faces = frame.at, frame.source, faces
        self.pixels, self._derived = frame.image, frame.derived
        self.masked: dict[str, tuple[str, bytes]] = {}
        self.vectors: dict[str, Vector] = {}
        """Both by person, since each one's copy hides the others."""

    @property
    def quality(self) -> Quality:
        quality: Quality = self._derived.get("quality") or assess(self.pixels)
        self._derived["quality"] = quality
        return quality

    @property
    def jpeg(self) -> bytes:
        jpeg: bytes = self._derived.get("jpeg") or encode_jpeg(self.pixels)
        self._derived["jpeg"] = jpeg
        return jpeg

    def compressed(self) -> "Picture":
        """The same without its pixels, to be held for a while."""
        held = Picture(Frame(self.pixels[:0].copy(), self.at, self.source))
        held._derived.update(quality=self.quality, jpeg=self.jpeg)
        return held


@dataclass(frozen=True, eq=False)
class Moment:
    person: str | None
    """None until it is known whose it is."""
    at: datetime
    source: str = DEFAULT_SOURCE
    words: str | None = field(default=None, repr=False)
    affect: Affect | None = field(default=None, repr=False)
    """Only its emotions count: whose it is, when, and what was said are the moment's."""
    picture: Picture | None = None
    speaker: str | None = None
    """Of the words, if not the person."""
    command: Command | None = None
    """What the words ask of the memory."""
    estimated: bool = False
    """Whether `at` is only worked out from when the appraisal arrived."""
    with_photo: bool = False
    """Whether a new photo came with the words."""
    last_turn: datetime | None = None
    """When they spoke before, if the caller says: the memory may not have been given that turn."""
    previous: str | None = field(default=None, repr=False)
    """What they said before in this chat, if the caller says: they may have several."""
    until: datetime | None = None
    """When the speech ended, if that is known."""
    held: Picture | None = None
    """A photo that was sent with the words. Or, for words from sound, the frame of their moment,
    which may be older than those held."""

    @classmethod
    def felt(cls, affect: Affect, *, estimated: bool = False) -> "Moment":
        return cls(
            affect.person, affect.at, affect.source, affect.utterance, affect, estimated=estimated
        )

    @classmethod
    def seen(cls, person: str, picture: Picture) -> "Moment":
        return cls(person, picture.at, picture.source, picture=picture)

    @property
    def said_by(self) -> Literal["person", "agent"] | None:
        if not self.words or self.speaker not in (None, AGENT):
            return None
        return "agent" if self.speaker else "person"

    @property
    def kind(self) -> Kind:
        return "affect" if self.affect else "words" if self.words else "frame"
