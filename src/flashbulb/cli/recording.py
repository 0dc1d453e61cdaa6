"""Playing a session's files into a memory."""

from collections.abc import Callable
from contextlib import suppress
from datetime import datetime
from typing import Any

from flashbulb.capture.watch import Player, play
from flashbulb.cli.output import note
from flashbulb.cli.progress import finish_captions, progress_bar
from flashbulb.cli.summary import Tally
from flashbulb.errors import InputError, StoreAwayError
from flashbulb.ids import check_spellings
from flashbulb.memory import SelectiveMemory
from flashbulb.privacy.permissions import MEMORY_OFF
from flashbulb.records import Event
from flashbulb.sources.session import Session
from flashbulb.sources.sound import SoundFile
from flashbulb.sources.turns import Turn
from flashbulb.store.lookup import anyone_enrolled
from flashbulb.store.recordings import Watched, note_watched, watched
from flashbulb.text import nearest


def watch_session(
    memory: SelectiveMemory,
    session: Session,
    listener: Callable[[Event], object],
    start: datetime | None = None,
    *,
    listens: bool = False,
) -> tuple[dict[str, Any], InputError | None]:
    """Play it to its end, captions included. Gives a summary, and the cut if any."""
    before, origin = watched(memory.store, session.path), "--start"
    if start is None:
        start, origin = (
            (before.start, "its first run in this store")
            if before
            else session.dated or session.guessed_date()
        )
        shown = f"{start.astimezone(memory.config.zone):%Y-%m-%d %H:%M:%S %Z}"
        note(f"{session.path.name} starts at {shown}, by {origin}. --start sets another time.")
    turns = session.turns(start)
    sound = SoundFile(session.path) if listens else None
    check_people(memory, turns, session.person)
    if not (session.recording or listens) and any(not t.person and not t.speaker for t in turns):
        raise InputError(f"With no picture, nobody knows whose {session.path} is. Add --person.")
    named = any(turn.person for turn in turns)
    prepare(memory, session.person, listens, pictures=bool(session.recording), named=named)
    now = Watched(start, _rules_of(memory))
    if before and before.start == start and before.rules != now.rules:
        note(
            f"Warning: This store has watched it before, under {before.rules}. What {now.rules} "
            "keeps is added to that. To keep policies apart, use `flashbulb compare` or --store."
        )
    tally = Tally(memory)
    subscriptions = [memory.subscribe(tally.hear), memory.subscribe(listener)]
    if memory.config.selective_memory.enabled and not memory.paused:
        note_watched(memory.store, session.path, now)
    with progress_bar("Watching") as update:
        players = [Player(memory, session, start, turns)]
        played = play(
            players, session, start, turns, lambda at: update(at, session.duration), sound
        )
        if played.frames + played.turns and not played.cut:
            update(1, 1)
    finish_captions(memory)
    for unsubscribe in subscriptions:
        unsubscribe()
    return tally.summary(start, played) | {"start_from": origin}, played.cut


def check_people(memory: SelectiveMemory, turns: list[Turn], person: str | None) -> None:
    """Now, since the store would refuse such an id only at its first turn."""
    named = {turn.person for turn in turns if turn.person}
    if others := named - {person}:
        check_spellings(sorted(others), memory.people())
    with suppress(StoreAwayError):  # a hint must not keep a robot from starting
        _note_slips({*named, *filter(None, [person])}, memory)


def _note_slips(people: set[str], memory: SelectiveMemory) -> None:
    known = memory.people() if people else []
    for new in sorted(people.difference(known)):
        # Numbered ids, as in a study, are all much alike.
        if not any(map(str.isdigit, new)) and (meant := nearest(new, known)):
            note(
                f"Warning: {new!r} is a new person. Did you mean {meant!r}? "
                "`flashbulb people merge` joins two."
            )


def prepare(
    memory: SelectiveMemory,
    person: str | None,
    listens: bool,
    *,
    pictures: bool = True,
    named: bool = False,
    may_enrol: bool = False,
) -> None:
    """Load the models, and say why nothing may be kept. `named` turns need no face."""
    config, rules = memory.config, memory.config.selective_memory
    if not rules.enabled:
        note(f"Nothing will be stored: {MEMORY_OFF}.")
    elif bar := (
        memory.why_not_stored(person) if person else memory.paused and "the store is paused"
    ):
        note(f"Nothing is being stored: {bar}.")
    faces = pictures and (person is None or rules.policy == "vision")
    memory.prepare(faces=faces, pictures=pictures, speech=listens)
    needs_faces = pictures and not (person or may_enrol or config.faces.enrol_strangers)
    if needs_faces and not anyone_enrolled(memory.store):
        note(
            f"Nobody is enrolled, so {'no picture' if named else 'nothing'} will be kept. "
            "Run `flashbulb enrol`, or watch with --person or --enrol-strangers."
        )


def _rules_of(memory: SelectiveMemory) -> str:
    config = memory.config
    policy = f" with the policy {config.selective_memory.policy}" * config.names_a_policy
    return f"the preset {config.preset}{policy}"
