"""Making a decision durable: its scene and its entry in the log, under one hold of the lock."""

import logging
import math
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import datetime

from flashbulb.capture.backlog import Backlog
from flashbulb.capture.consent import DROPPED
from flashbulb.capture.events import Events
from flashbulb.capture.moment import Moment, Picture
from flashbulb.capture.naming import Naming, digest_of
from flashbulb.config import Config
from flashbulb.errors import ConsentError, ModelError, NoSpaceError, StoreError
from flashbulb.models.base import unit
from flashbulb.models.choice import Models
from flashbulb.people.bystanders import Masking
from flashbulb.pictures import encode_jpeg, read_picture
from flashbulb.privacy.erased import Erased
from flashbulb.privacy.extent import AROUND
from flashbulb.privacy.permissions import Permissions
from flashbulb.privacy.retention import late_stamp
from flashbulb.records import Decision, Event, Scene, Terms, Vector, Visit
from flashbulb.store.base import VISIT_LOG, WORDS_ALONE, WRITER, Record, is_words_alone
from flashbulb.store.decisions import DecisionLog
from flashbulb.store.failover import MERGED, Failover, Target
from flashbulb.store.lookup import has_pictures
from flashbulb.store.spool import ASKED, SPOOLED_AT
from flashbulb.store.visits import as_entry, outside
from flashbulb.text import first_line

log = logging.getLogger(__name__)

ERASED_BEFORE = "what was stored of that moment was erased, and stays so"


@dataclass(eq=False)
class SceneWriter:
    config: Config
    store: Failover
    decisions: DecisionLog
    models: Models
    masking: Masking
    permissions: Permissions
    backlog: Backlog
    events: Events
    live: bool

    def __post_init__(self) -> None:
        self._naming = Naming(self.config)

    def vector(self, person: str, picture: Picture) -> Vector:
        jpeg = self._jpeg(person, picture)
        if person not in picture.vectors:
            # From the JPEG, so that embedding the stored image again gives the same vector.
            image = read_picture(jpeg)
            picture.vectors[person] = unit(self.models.embedder.embed_image(image))
        return picture.vectors[person]

    def was_stored(self, moment: Moment, facts: Record) -> bool:
        """Even if it has been erased since."""
        person = moment.person or ""
        erased = self.store.any(lambda store: Erased.of(store, person).gone.covers(moment.at))
        return erased or self.holds(moment, facts)

    def holds(self, moment: Moment, facts: Record) -> bool:
        """Whether this very scene is stored, as in a replay."""
        digest = digest_of(moment, facts)
        return self.store.any(lambda store: self._naming.place(store, moment, digest)[1])

    def write(
        self, moment: Moment, decision: Decision, facts: Record, mark: str, *, asked: bool = False
    ) -> Decision:
        """Store the scene. `mark` is that of their terms on entry, which an erasure changes.

        Only one that the program has `asked` for may be of a time that was erased.
        """
        person, picture, digest = moment.person or "", moment.picture, digest_of(moment, facts)
        new = not self.holds(moment, facts)
        if new:
            self.permissions.space.check()
        shown, parts = self._parts(person, picture, embed=new) if picture else (WORDS_ALONE, {})
        record = self._record(moment, decision, facts) | shown | {"content_hash": digest}

        def commit(target: Target) -> tuple[Decision, bool]:
            terms = self._check(person, mark, moment.at)
            if not asked and Erased.of(target.store, person).gone.covers(moment.at):
                return replace(decision, kept=False, reason=ERASED_BEFORE, by_policy=False), False
            target.store.admit(person)
            made = replace(decision, condition=terms.condition)
            scene_id, held = self._naming.place(target.store, moment, digest)
            if held:
                made = replace(made, reason=f"{made.reason}; it was stored already")
            elif record["scene_type"] == "first_meeting" and has_pictures(target.store, person):
                reason = "another process stored the first meeting"
                made = replace(made, kept=False, reason=reason, by_policy=False)
            else:
                whole = {"scene_id": scene_id, **record, "condition": terms.condition}
                whole = {key: value for key, value in whole.items() if value is not None}
                stamp = target.stamp | ({ASKED: True} if asked and target.stamp else {})
                target.store.put_scene(person, scene_id, whole | stamp, **parts)
            if made.kept:
                made = replace(made, scene=target.scene(person, scene_id))
            self.decisions.add(target, person, made)
            return made, not held

        # If the commit went through and its answer was lost, the delivery will find it there.
        made, new = self.store.write(person, commit)
        if new and made.scene:
            scene = made.scene
            self.events.post(Event("stored", person, moment.at, scene.source, scene=scene))
            self._enrich(scene)
        return made

    def add_picture(self, person: str, scene_id: str, picture: Picture, mark: str) -> None:
        """To words that were stored before their frame came. If it fails, they stay as they are."""

        def commit(target: Target) -> Scene | None:
            self._check(person, mark, picture.at)
            if not is_words_alone(record := target.store.record(person, scene_id) or {}):
                return None
            words = {key: value for key, value in record.items() if key not in WORDS_ALONE}
            whole = {key: value for key, value in (words | shown).items() if value is not None}
            target.store.put_scene(person, scene_id, {"description": ""} | whole, **parts)
            return target.scene(person, scene_id)

        with suppress(ConsentError, ModelError, NoSpaceError):
            self.permissions.space.check()
            shown, parts = self._parts(person, picture, embed=True)
            if scene := self.store.write(person, commit):
                self._enrich(scene)

    def unblank(self, turn: Moment, scene_id: str, mark: str) -> bool:
        """Give its scene the words as they were said. False if that scene cannot be reached."""
        person = turn.person or ""

        def commit(target: Target) -> bool:
            self._check(person, mark, turn.at)
            if record := target.store.record(person, scene_id):
                target.store.put_scene(person, scene_id, record | {"user_message": turn.words})
            return bool(record)

        with suppress(ConsentError, NoSpaceError):
            return self.store.write(person, commit)
        return False

    def try_to_write(
        self, moment: Moment, decision: Decision, facts: Record, mark: str
    ) -> Decision:
        """`write`, for a policy: what stands in the way is a reason, and no error."""
        person = moment.person or ""
        try:
            return self.write(moment, decision, facts, mark)
        except ConsentError:
            merged = self.store.is_merged(person)
            reason = self.permissions.bar(person) or (MERGED if merged else DROPPED)
            return replace(decision, kept=False, reason=reason, by_policy=False)
        except ModelError as error:
            if not (moment.words and moment.picture and self.config.selective_memory.words_alone):
                raise
            log.warning("Words are stored without a picture that cannot be masked. %s", error)
            return self.try_to_write(replace(moment, picture=None), decision, facts, mark)
        except NoSpaceError as error:
            self.permissions.space.tell_of(error)
        skipped = replace(decision, kept=False, reason="the disk is nearly full", by_policy=False)
        self.log(person, skipped)
        return skipped

    def log(self, person: str, decision: Decision) -> None:
        """A decision that has no scene."""

        def commit(target: Target) -> None:
            terms, gone = self.permissions.terms(person), Erased.of(target.store, person).gone
            if self.permissions.logs(terms) and not gone.covers(decision.at):
                self.decisions.add(target, person, replace(decision, condition=terms.condition))

        self._append(person, commit, "A decision")

    def log_visit(self, visit: Visit, mark: str) -> None:
        visit = replace(visit, robot=self.config.robot_name)

        def commit(target: Target) -> None:
            self._check(visit.person, mark, visit.end)
            self.permissions.space.check()
            for part in outside([visit], Erased.of(target.store, visit.person).gone.ranges):
                target.store.append(
                    visit.person, VISIT_LOG, as_entry(part) | target.stamp, math.inf
                )

        self._append(visit.person, commit, "A visit")

    def _append(self, person: str, commit: Callable[[Target], None], what: str) -> None:
        try:
            with suppress(ConsentError, NoSpaceError):  # a scene tells of those
                self.store.write(person, commit)
        except StoreError as error:
            log.warning("%s was not logged. %s", what, error)

    def _check(self, person: str, mark: str, at: datetime) -> Terms:
        terms = self.permissions.check(person)
        if terms.mark != mark and self.permissions.erased_since(person, mark).covers(at, AROUND):
            raise ConsentError(f"Nothing is stored for {person!r}: {DROPPED} meanwhile.")
        return terms

    def _enrich(self, scene: Scene) -> None:
        if SPOOLED_AT not in scene.metadata:
            self.backlog.add(scene)

    def _record(self, moment: Moment, decision: Decision, facts: Record) -> Record:
        return {
            "timestamp": moment.at.astimezone(self.config.zone).isoformat(),
            "description": "" if moment.picture else None,
            "scene_type": "moment",
            "user_message": moment.words,
            "speaker": moment.speaker,
            **facts,
            "memorability": round(decision.memorability, 9),
            "reason": decision.reason,
            "policy": decision.policy,
            "source": moment.source,
            "robot": self.config.robot_name,
            "written_by": WRITER,
            **late_stamp(self.config, moment.at),
        }

    def _parts(self, person: str, picture: Picture, *, embed: bool) -> tuple[Record, Record]:
        """What a picture adds to a record, and its parts for the store."""
        jpeg = self._jpeg(person, picture)  # if faces cannot be masked, it is not stored
        vector = self._try_to_embed(person, picture) if embed else None
        shown = {
            "frame_at": picture.at.astimezone(self.config.zone).isoformat(),
            "source": picture.source,
            "flaw": picture.quality.flaw,
            "embedding_model": None if vector is None else self.models.embedder.name,
        }
        return shown, {"image": jpeg, "vector": vector}

    def _jpeg(self, person: str, picture: Picture) -> bytes:
        """As it may be embedded and written."""
        rule = self.masking.rule()
        if rule and picture.masked.get(person, ("", b""))[0] != rule:
            image = read_picture(picture.jpeg)
            masked = self.masking.apply(image, person)
            picture.masked[person] = rule, picture.jpeg if masked is image else encode_jpeg(masked)
            picture.vectors.pop(person, None)
        return picture.masked[person][1] if rule else picture.jpeg

    def _try_to_embed(self, person: str, picture: Picture) -> Vector | None:
        if self.live or picture.quality.flaw == "dark":
            return picture.vectors.get(person)  # the backlog makes it, and no frame waits
        try:
            return self.vector(person, picture)
        except Exception as error:  # whatever a back end raises, the scene must not be lost
            log.warning("A scene is stored without its vector for now: %s.", first_line(error, 600))
            return None
