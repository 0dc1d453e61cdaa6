"""Making a decision durable: its scene and its entry in the log, under one hold of the lock."""

import logging
from contextlib import suppress
from dataclasses import dataclass, replace

from flashbulb.capture.backlog import Backlog
from flashbulb.capture.consent import DROPPED
from flashbulb.capture.events import Events
from flashbulb.capture.moment import Moment, Picture
from flashbulb.capture.naming import Naming, digest_of
from flashbulb.config import Config
from flashbulb.errors import ConsentError, ErasedError, NoSpaceError, StoreError
from flashbulb.models.base import unit
from flashbulb.models.choice import Models
from flashbulb.people.bystanders import with_only
from flashbulb.people.gallery import Gallery
from flashbulb.pictures import encode_jpeg, read_picture
from flashbulb.privacy.permissions import Permissions
from flashbulb.records import Decision, Event, Vector
from flashbulb.store.base import WRITER, Record
from flashbulb.store.decisions import DecisionLog
from flashbulb.store.failover import Failover, Target
from flashbulb.store.spool import SPOOLED_AT
from flashbulb.text import first_line

log = logging.getLogger(__name__)


@dataclass(eq=False)
class SceneWriter:
    config: Config
    store: Failover
    decisions: DecisionLog
    models: Models
    gallery: Gallery
    permissions: Permissions
    backlog: Backlog
    events: Events
    live: bool

    def __post_init__(self) -> None:
        self._naming = Naming(self.config)

    def vector(self, person: str, picture: Picture) -> Vector:
        if person not in picture.vectors:
            # From the JPEG, so that embedding the stored image again gives the same vector.
            image = read_picture(self._jpeg(person, picture))
            picture.vectors[person] = unit(self.models.embedder.embed_image(image))
        return picture.vectors[person]

    def holds(self, moment: Moment, facts: Record) -> bool:
        """Whether this very scene is stored, as in a replay."""
        digest = digest_of(moment, facts)
        return self.store.any(lambda store: self._naming.place(store, moment, digest)[1])

    def write(self, moment: Moment, decision: Decision, facts: Record, mark: str) -> Decision:
        """Store the scene. `mark` is that of their terms on entry, which an erasure changes."""
        person, picture, digest = moment.person, moment.picture, digest_of(moment, facts)
        assert person and picture
        vector = None
        if not self.holds(moment, facts):
            self.permissions.space.check()
            self._jpeg(person, picture)  # if faces cannot be masked, nothing is stored
            vector = self._try_to_embed(person, picture)
        record = self._record(moment, decision, facts) | {"content_hash": digest}
        record |= {} if vector is None else {"embedding_model": self.models.embedder.name}

        def commit(target: Target) -> tuple[Decision, bool]:
            terms = self.permissions.check(person)
            if terms.mark != mark:
                raise ConsentError(f"Nothing is stored for {person!r}: {DROPPED} meanwhile.")
            target.store.admit(person)
            made = replace(decision, condition=terms.condition)
            scene_id, held = self._naming.place(target.store, moment, digest)
            if held:
                made = replace(made, reason=f"{made.reason}; it was stored already")
            elif record["scene_type"] == "first_meeting" and target.store.has_scenes(person):
                reason = "another process stored the first meeting"
                made = replace(made, kept=False, reason=reason, by_policy=False)
            else:
                whole = {"scene_id": scene_id, **record, "condition": terms.condition}
                whole = {key: value for key, value in whole.items() if value is not None}
                parts = {"image": self._jpeg(person, picture), "vector": vector}
                target.store.put_scene(person, scene_id, whole | target.stamp, **parts)  # type: ignore[arg-type]
            if made.kept:
                made = replace(made, scene=target.scene(person, scene_id))
            self.decisions.add(target, person, made)
            return made, not held

        # If the commit went through and its answer was lost, the delivery will find it there.
        made, new = self.store.write(person, commit)
        if new and made.scene:
            self.events.post(Event("stored", person, moment.at, picture.source, scene=made.scene))
            if SPOOLED_AT not in made.scene.metadata:
                self.backlog.add(made.scene)
        return made

    def try_to_write(
        self, moment: Moment, decision: Decision, facts: Record, mark: str
    ) -> Decision:
        """`write`, for a policy: what stands in the way is a reason, and no error."""
        person = moment.person or ""
        try:
            return self.write(moment, decision, facts, mark)
        except ConsentError:
            reason = self.permissions.bar(person) or DROPPED
            return replace(decision, kept=False, reason=reason, by_policy=False)
        except NoSpaceError as error:
            self.permissions.space.tell_of(error)
        skipped = replace(decision, kept=False, reason="the disk is nearly full", by_policy=False)
        self.log(person, skipped)
        return skipped

    def log(self, person: str, decision: Decision) -> None:
        """A decision that has no scene."""

        def commit(target: Target) -> None:
            if self.permissions.logs(terms := self.permissions.terms(person)):
                self.decisions.add(target, person, replace(decision, condition=terms.condition))

        try:
            with suppress(ErasedError, NoSpaceError):  # a scene tells of a full spool
                self.store.write(person, commit)
        except StoreError as error:  # the decision itself stands
            log.warning("A decision was not logged. %s", error)

    def _record(self, moment: Moment, decision: Decision, facts: Record) -> Record:
        picture = moment.picture
        assert picture
        return {
            "timestamp": moment.at.astimezone(self.config.zone).isoformat(),
            "description": "",
            "scene_type": "moment",
            "user_message": moment.words,
            **facts,
            "memorability": round(decision.memorability, 9),
            "reason": decision.reason,
            "policy": decision.policy,
            "frame_at": picture.at.astimezone(self.config.zone).isoformat(),
            "source": picture.source,
            "robot": self.config.robot_name,
            "flaw": picture.quality.flaw,
            "written_by": WRITER,
        }

    def _jpeg(self, person: str, picture: Picture) -> bytes:
        """As it may be embedded and written."""
        if self.config.privacy.masks and person not in picture.masked:
            image = read_picture(picture.jpeg)
            masked = with_only(self.gallery, person, image)
            picture.masked[person] = picture.jpeg if masked is image else encode_jpeg(masked)
        return picture.masked.get(person, picture.jpeg)

    def _try_to_embed(self, person: str, picture: Picture) -> Vector | None:
        if self.live or picture.quality.flaw == "dark":
            return picture.vectors.get(person)  # the backlog makes it, and no frame waits
        try:
            return self.vector(person, picture)
        except Exception as error:  # whatever a back end raises, the scene must not be lost
            log.warning("A scene is stored without its vector for now: %s.", first_line(error, 600))
            return None
