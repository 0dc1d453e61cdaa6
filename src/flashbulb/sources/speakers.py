"""Which of a transcript's speakers is the agent, and which is whom. Nothing is guessed."""

import logging
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

from flashbulb.errors import InputError
from flashbulb.ids import case_blind
from flashbulb.records import AGENT
from flashbulb.sources.cues import Cue, listed
from flashbulb.text import counted

log = logging.getLogger(__name__)

_FIX = "Say who is who with --agent NAME and --speaker NAME=ID, or those keys of a manifest."
_NAMES_TOLD = 50


@dataclass(frozen=True)
class Speakers:
    person: str | None = None
    """Whose recording it is."""
    agents: Sequence[str] = ()
    people: Mapping[str, str] = field(default_factory=dict)
    """A person's id for each of their names."""

    def check(self, named: Sequence[str]) -> None:
        """Against the speakers of all the session's files."""
        known = {_key(name) for name in named}
        for name in (*self.agents, *self.people):
            if _key(name) not in known:
                there = f"The speakers are {_told(named)}" if named else "No speaker is named"
                raise InputError(f"There is no speaker {name!r}. {there}.")
        if both := {*map(_key, self.agents)} & {*map(_key, self.people)}:
            raise InputError(f"{min(both)!r} is both the agent and a person. Choose one.")

    def assign(self, cues: Sequence[Cue], file: str) -> list[Cue]:
        """With `speaker` None or the agent. Anyone else's are left out."""
        names = names_in(cues)
        if not names:
            return list(cues)
        if not (self.agents or self.people):
            raise InputError(f"{file} names its speakers: {_told(names)}. {_FIX}")
        agents = {*map(_key, self.agents)}
        people = {_key(name): person for name, person in self.people.items()}
        others = [name for name in names if _key(name) not in agents]
        if not people and others:
            own = [name for name in others if self.person and _key(name) == _key(self.person)]
            # With the agent named, one other speaker can only be the person of the recording.
            people = {_key(name): self.person or "" for name in own or others}
            if len(people) > 1 or not (
                self.person or all(c.person for c in cues if c.speaker in others)
            ):
                raise InputError(f"{file} has speakers beside the agent: {_told(others)}. {_FIX}")
        assigned, left_out = [], Counter[str]()
        for cue in cues:
            key = _key(cue.speaker or "")
            if key in agents:
                # A robot's own feelings are what an affect is, whoever is speaking.
                if cue.affect and cue.affect.intensity:
                    assigned.append(replace(cue, speaker=None, words=None))
                assigned += [replace(cue, speaker=AGENT, affect=None)] if cue.words else []
            elif key in people:
                person = people[key] if self.people else cue.person or people[key]
                assigned.append(replace(cue, speaker=None, person=person))
            elif not (cue.speaker or cue.words):
                assigned.append(cue)
            else:
                left_out[cue.speaker or "no named speaker"] += 1
        if left_out:
            lines = [f"{name[:40]} ({counted(n, 'line')})" for name, n in left_out.items()]
            log.info(
                "%s: left out, since no person is named for them: %s.",
                file,
                listed(lines, _NAMES_TOLD),
            )
        return assigned


def names_in(cues: Sequence[Cue]) -> list[str]:
    return list(dict.fromkeys(cue.speaker for cue in cues if cue.speaker))


def _key(name: str) -> str:
    return case_blind(name.strip().removeprefix("/"))  # a ROS topic goes with or without it


def _told(names: Sequence[str]) -> str:
    return listed([repr(name[:60]) for name in names], _NAMES_TOLD)
