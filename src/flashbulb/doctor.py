"""Checks of a setup. Each finding that is not in order comes with its fix."""

import asyncio
import os
import shutil
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

import numpy as np

from flashbulb.config import Config
from flashbulb.errors import FlashbulbError, InputError
from flashbulb.memory.components import Components
from flashbulb.models import cache, dlib_faces
from flashbulb.models.catalogue import BUILT_IN, SILERO_FILE, WHISPER, needed
from flashbulb.models.choice import Models
from flashbulb.models.downloads import find
from flashbulb.models.face_choice import load_face_model, sface_is_here
from flashbulb.privacy.repair import find_damage
from flashbulb.quality import assess
from flashbulb.records import RATE
from flashbulb.selection.advice import useless_settings
from flashbulb.sources.feeds import open_feed
from flashbulb.sources.microphone import microphones
from flashbulb.store.choice import open_store
from flashbulb.store.folder import FolderStore
from flashbulb.text import counted, counted_people

_SPACE_GB = 2.0

State = Literal["ok", "warning", "failed"]
_Found = Iterator[tuple[State, str]]


@dataclass(frozen=True)
class Finding:
    check: str
    state: State
    detail: str


def examine(config: Config, source: str | None, *, repair: bool) -> Iterator[Finding]:
    """It downloads none of the built-in models, and changes nothing but what it is to `repair`."""
    checks: dict[str, Callable[[], _Found]] = {
        "settings": lambda: _settings(config),
        "models": lambda: _models(config),
        "captions": lambda: _caption_endpoint(config),
        "chat": lambda: _chat_endpoint(config),
        "faces": lambda: _faces(config),
        "store": lambda: _store(config, repair),
        "camera": lambda: _camera(config, source),
        "speech": lambda: _speech(config),
        "broker": lambda: _broker(config),
    }
    for name, check in checks.items():
        try:
            yield from (Finding(name, state, detail) for state, detail in check())
        except FlashbulbError as error:
            yield Finding(name, "failed", str(error))


def _settings(config: Config) -> _Found:
    rules = config.selective_memory
    rest = "" if config.names_a_policy else " for affect and adaptive where there is none"
    yield "ok", f"Preset {config.preset}, trigger {rules.trigger}, policy {rules.policy}{rest}."
    if not rules.enabled:
        yield "warning", "Visual memory is off. Unset NADINE_ENABLE_VISUAL_MEMORY to store scenes."
    for remark in useless_settings(rules):
        yield "warning", f"{remark} If that is not meant, change one of those settings."
    if config.preset == "nadine" and (rules.trigger, rules.emotion_source) == ("event", "user"):
        yield (
            "warning",
            "If this is the hybrid build, add `preset: nadine-hybrid`.",
        )
    elif config.preset == "nadine" and rules.affect_lifetime is None:
        yield (
            "warning",
            "As on Nadine, the last feeling is stored again and again, and for whoever comes next. "
            "To store it once, for its owner, add `preset: default`.",
        )
    if config.mqtt.primary_host and not config.mqtt.snapshot_folders:
        yield "warning", "Every snapshot is refused. Name a folder in mqtt.snapshot_folders."


def _models(config: Config) -> _Found:
    for name in needed(config.models):
        if cache.state(BUILT_IN[name]) == "ready":
            yield "ok", f"{name} is ready."
        else:
            yield "failed", f"{name} is not ready. Run `flashbulb models`."
    for name, backend in Models(config).on_pytorch().items():
        try:
            backend.prepare()
            yield "ok", f"The {name} loads."
        except FlashbulbError as error:
            yield "failed", str(error)


def _caption_endpoint(config: Config) -> _Found:
    if config.models.captioner == "endpoint":
        from flashbulb.models.caption_endpoint import EndpointCaptioner

        EndpointCaptioner(config.caption_endpoint).caption(np.full((64, 64, 3), 128, np.uint8))
        yield "ok", f"{config.caption_endpoint.model} gives a caption of a grey square."


def _chat_endpoint(config: Config) -> _Found:
    if config.chat_endpoint.url:
        from flashbulb.models.chat import ChatClient

        client = ChatClient.of(config.chat_endpoint)
        doubt = asyncio.run(client.check())
        yield ("warning", doubt) if doubt else ("ok", f"{asyncio.run(client.model())} is there.")


def _usable_face_models(config: Config) -> list[str]:
    here = {"sface": sface_is_here(), "dlib": dlib_faces.installed()}
    return [name for name in here if here[name] and config.models.faces in ("auto", name)]


def _faces(config: Config) -> _Found:
    if usable := _usable_face_models(config):
        yield "ok", f"{load_face_model(usable[0]).name} is ready."
    else:
        yield "warning", "There is no face model. Run `flashbulb models`, or watch with --person."


def _store(config: Config, repair: bool) -> _Found:
    parts = Components(config, open_store(config.store), Models(config), None, live=False)
    try:
        yield from _contents(parts, repair)
    finally:
        parts.stop()


def _contents(parts: Components, repair: bool) -> _Found:
    store, people = parts.store, parts.store.people()
    scenes = 0
    for person in people:
        try:
            for damage in find_damage(store, parts.scenes, person, repair=repair):
                fix = "It is now in their folder `aside`." if repair else "Run with --repair."
                yield "warning", f"{damage.name} of {person}: {damage.fault}. {fix}"
            if repair:
                parts.search.prune(person)
            if parts.permissions.terms(person).damaged:
                yield "warning", f"The consent of {person} is damaged. Run `flashbulb consent`."
            scenes += len(store.changes(person).written)
        except FlashbulbError as error:
            yield "failed", str(error)
    yield "ok", f"It holds {counted(scenes, 'scene')} of {counted_people(len(people))}."
    yield from _recognisable(parts, people)
    if parts.config.privacy.opt_in:
        yield "ok", "It is opt-in: nobody is stored or enrolled without consent."
    if parts.permissions.paused:
        yield "warning", "It is paused, so nothing is stored. Run `flashbulb resume`."
    if lack := parts.permissions.space.lack():
        yield "failed", lack
    if parts.spool is not None and (waiting := len(parts.spool)):
        yield (
            "warning",
            f"The spool holds {counted(waiting, 'scene')}. End the pause that stops them.",
        )
    if isinstance(store, FolderStore):
        yield from _folder(store.root)


def _recognisable(parts: Components, people: list[str]) -> _Found:
    if people and _usable_face_models(parts.config):
        parts.gallery.refresh()
        if faceless := [person for person in people if not parts.gallery.has_face(person)]:
            named = ", ".join(faceless[:10]) + (", ..." if faceless[10:] else "")
            yield "warning", f"No face is known of {named}. Enrol them, or name them with --person."


def _folder(root: Path) -> _Found:
    if not root.exists():
        yield "warning", f"{root} does not exist yet. If it should, check --store."
    existing = next(folder for folder in (root, *root.parents) if folder.exists())
    if not os.access(existing, os.W_OK | os.X_OK) or not existing.is_dir():
        yield "failed", f"{existing} cannot be written. Mend its permissions, or use --store."
    free = shutil.disk_usage(existing).free / 1e9
    if free >= _SPACE_GB:
        yield "ok", f"{root} has {free:.0f} GB free."
    else:
        yield "warning", f"{root} has only {free:.2f} GB free. Make room, or use --store."


def _camera(config: Config, source: str | None) -> _Found:
    if source is None:
        yield "warning", "It was not checked. Name it: `flashbulb doctor 0`."
        return
    feed = open_feed(source, config)
    image = next(feed.connect())()
    if flaw := assess(image).flaw:
        yield "warning", f"{feed.name} gives a {flaw} picture. Check its cover, light and focus."
    else:
        yield "ok", f"{feed.name} gives a picture of {image.shape[1]} by {image.shape[0]}."


def _speech(config: Config) -> _Found:
    """Only `listen` needs these, so their lack is no failure."""
    local = config.speech.recogniser == "whisper"
    if not local:
        Models(config).recogniser.transcribe(np.zeros(RATE, np.float32))
        yield "ok", f"{config.speech_endpoint.model} takes a second of silence."
    if not find(SILERO_FILE) or (local and cache.state(WHISPER) != "ready"):
        yield "warning", "Its models are not ready. To listen, run `flashbulb models`."
    try:
        names = microphones()
    except InputError as error:
        yield "warning", str(error)
        return
    wanted = config.speech.microphone or ""
    if any(wanted.casefold() in name.casefold() for name in names):
        yield "ok", f"The microphones are {', '.join(map(repr, names))}."
    else:
        others = f" There is {', '.join(map(repr, names))}." if names else ""
        yield "warning", f"No microphone {wanted and f'{wanted!r} '}is found. Plug it in.{others}"


def _broker(config: Config) -> _Found:
    from flashbulb.serve.mqtt.bridge import subscriptions
    from flashbulb.serve.mqtt.link import Link

    if primary := config.mqtt.primary_host:
        try:
            host = Link(config.mqtt, subscriptions(config.mqtt), lambda *_: None).check()
        except OSError as error:
            yield "failed", f"{error}. Check the broker and the mqtt settings."
        else:
            yield (
                ("ok", f"{host} answers.")
                if host == primary
                else ("warning", f"Only the fallback serves us. Check the broker at {primary}.")
            )
