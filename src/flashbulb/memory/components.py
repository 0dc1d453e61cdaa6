"""Building the components, and handing each the others that it needs."""

from collections.abc import Collection
from contextlib import suppress
from datetime import datetime

from flashbulb.capture.backlog import Backlog
from flashbulb.capture.changes import Changes
from flashbulb.capture.consent import ConsentFilter
from flashbulb.capture.cooldowns import Cooldowns
from flashbulb.capture.discretion import Discretion
from flashbulb.capture.events import Events
from flashbulb.capture.hearing.ears import Ears
from flashbulb.capture.intake import FrameIntake
from flashbulb.capture.moment import Moment
from flashbulb.capture.pipeline import Pipeline
from flashbulb.capture.places import Places
from flashbulb.capture.policy_state import PolicyState
from flashbulb.capture.retractions import Retractions
from flashbulb.capture.sampler import Sampler
from flashbulb.capture.selector import Selector
from flashbulb.capture.signals import SignalReader
from flashbulb.capture.timing import timing_of
from flashbulb.capture.uploader import SpoolUploader
from flashbulb.capture.writer import SceneWriter
from flashbulb.config import Config
from flashbulb.errors import ConfigError, FlashbulbError, StoreAwayError, StoreError
from flashbulb.models.choice import Models
from flashbulb.people.bystanders import Masking
from flashbulb.people.gallery import Gallery
from flashbulb.people.roster import Roster
from flashbulb.people.tracking import Tracker
from flashbulb.privacy.archive import Exporter
from flashbulb.privacy.correction import Corrector
from flashbulb.privacy.erasure import Eraser
from flashbulb.privacy.modes import remember_modes, with_modes
from flashbulb.privacy.permissions import Permissions
from flashbulb.privacy.recalls import RecallLog
from flashbulb.privacy.retention import Retention
from flashbulb.recall.index.upkeep import Upkeep
from flashbulb.recall.search import Search
from flashbulb.records import Event, Receipt
from flashbulb.selection.base import Policy
from flashbulb.sources.sound import Resampler
from flashbulb.store.base import Store
from flashbulb.store.decisions import DecisionLog
from flashbulb.store.failover import Failover
from flashbulb.store.samples import SampleFiles
from flashbulb.store.scenes import SceneReader
from flashbulb.store.spool import Spool


class Components:
    def __init__(
        self, config: Config, store: Store, models: Models, policy: Policy | None, *, live: bool
    ) -> None:
        self._given = config
        config = with_modes(config, store)
        if config.privacy.masks and not models.faces_on:
            raise ConfigError(
                "Other faces cannot be masked without a face model. "
                "Choose one in models.faces, or set privacy.mask_others to false."
            )
        self.config, self.store, self.models = config, store, models
        self.zone = config.zone
        self.closed = self._told = False
        self.streams: dict[tuple[str | None, str], tuple[Ears, Resampler]] = {}
        """Of the samples that `listen` is given, by person and source."""
        self.samples = samples = SampleFiles(config, store)
        self.scenes = scenes = SceneReader(store, self.zone)
        self.permissions = permissions = Permissions(config, store)
        sizes = config.limits.spool_mb, config.retention.min_free_mb
        self.spool = spool = Spool(store.home / "scenes", self.zone, *sizes) if store.home else None
        self.decisions = DecisionLog(config, store, scenes)
        self.events = events = Events(self.decisions.settings_hash)
        self.recalls = RecallLog(config, store, permissions, self._screened)
        self.search = search = Search(store, scenes, models, config, live=live)
        self.gallery = gallery = Gallery(config, store, models, permissions)
        self.masking = Masking(config, store, models, gallery)
        self.eraser = Eraser(config, store, scenes, samples, permissions, search.prune)
        self.roster = Roster(store, scenes, samples, self.eraser.after_a_move, search.prune)
        self.retention = Retention(config, store, scenes, samples, permissions, search.prune)
        upkeep = Upkeep(store, scenes, models, config.zone)
        self.backlog = backlog = Backlog(
            store, scenes, models, search.region_maker, upkeep, events, permissions
        )
        self.failover = Failover(store, scenes, spool)
        self.corrector = Corrector(store, self.failover, scenes, permissions, search.prune)
        self._build_capture(policy, live=live)
        events.subscribe(self.retention.hear)
        self._written: set[str] = set()
        events.subscribe(self._note_written)
        self.eraser.finish_interrupted()
        self.uploader = (
            None
            if spool is None
            else SpoolUploader(spool, store, scenes, permissions, backlog, self.retractions)
        )
        if self.uploader:
            self.uploader.start()

    def _build_capture(self, policy: Policy | None, *, live: bool) -> None:
        config, models, store, events = self.config, self.models, self.failover, self.events
        gallery, permissions, rules = self.gallery, self.permissions, config.selective_memory
        writer = SceneWriter(
            config,
            store,
            self.decisions,
            models,
            self.masking,
            permissions,
            self.backlog,
            events,
            live=live,
        )
        self.signals = signals = SignalReader(rules, models, gallery, self.search, writer, store)
        self.policy_state = PolicyState(store, self.decisions)
        self.places = places = Places(config, lambda: Tracker(config, gallery))
        cooldowns = Cooldowns(rules)
        self.selector = selector = Selector(
            config, policy, signals, self.policy_state, cooldowns, store
        )
        consent = ConsentFilter(rules, permissions, store, cooldowns, events)
        timing = timing_of(rules, selector, cooldowns)
        self.retractions = Retractions(
            config, store, self.decisions, self.spool, self.eraser, self._erase
        )
        self.discretion = Discretion(
            rules, signals, places.turns, store, self.search, self.retractions
        )
        self.pipeline = Pipeline(
            rules,
            places,
            permissions,
            consent,
            timing,
            signals,
            selector,
            self.discretion,
            writer,
            store,
            cooldowns,
            events,
        )
        sampler = Sampler(config, self.store, self.samples, signals, permissions)
        faces = gallery if models.faces_on else None
        changes = Changes(rules, consent, selector, writer, self.pipeline, store, faces)
        self.intake = FrameIntake(
            config,
            models,
            gallery,
            self.roster,
            store,
            places,
            consent,
            timing,
            signals,
            sampler,
            selector,
            writer,
            self.pipeline,
            changes,
            events,
            live=live,
        )

    def ears(self, person: str | None, source: str) -> Ears:
        return Ears(self.config, self.models, self.pipeline, person, source)

    def finish(self) -> None:
        """Settle what is pending, and let go of what is held."""
        self.pipeline.finish()
        self.policy_state.clear()

    def _note_written(self, event: Event) -> None:
        if event.scene:
            self._written.add(event.scene.person)

    def save_catalogues(self) -> None:
        """Of those for whom anything was stored, so that the next process need not read it all."""
        while self._written:
            with suppress(StoreError, KeyError):
                self.scenes.save_catalogue(self._written.pop())

    def erased(self, receipt: Receipt) -> Receipt:
        """Let go of what this process holds of it."""
        if not receipt.dry_run:
            self.deliver()  # which drops what this machine has spooled of it
            self.policy_state.clear()
            self.pipeline.erased(receipt.person, receipt.at)
        return receipt

    def _erase(self, person: str, ids: Collection[str], turns: Collection[datetime]) -> Receipt:
        self.log_visits()
        return self.erased(self.eraser.scenes(person, ids, None, dry_run=False, turns=turns))

    def _screened(self, person: str, words: str, at: datetime) -> str | None:
        return self.discretion.screen(Moment(person, at, words=words)).words

    def log_visits(self) -> None:
        """Before they are read, or are cut short by a change of terms."""
        for timeline in self.places.all():
            self.pipeline.log_visits(timeline)

    def trouble(self) -> str | None:
        """Why scenes are not reaching the store."""
        full = self.spool.lack_of_space() if self.spool is not None and self.store.trouble else None
        return full or self.store.trouble or self.permissions.space.lack()

    def deliver(self) -> None:
        if self.uploader:
            self.uploader.deliver()

    def exporter(self, *, tables_only: bool = False) -> Exporter:
        return Exporter(
            self.store,
            self.scenes,
            self.samples,
            self.permissions,
            self.zone,
            tables_only=tables_only,
        )

    def check_open(self) -> None:
        """Before a write."""
        if self.closed:
            raise FlashbulbError("This memory is closed. Open a new SelectiveMemory to store more.")
        if not self._told and not self.store.trouble:
            with suppress(StoreAwayError):
                remember_modes(self._given, self.store)
                self._told = True

    def start_writing(self) -> None:
        """A program that only reads never captions, and never applies retention."""
        self.check_open()
        if self.config.selective_memory.enabled:
            self.backlog.resume()
            self.retention.start()

    def stop(self) -> None:
        self.closed = True
        self.backlog.stop()
        self.retention.stop()
        if self.uploader:
            self.uploader.stop()
        if not self.store.trouble:
            self.save_catalogues()
        self.store.close()
