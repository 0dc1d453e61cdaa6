"""`flashbulb models`: fetch the models ahead of time."""

import click

from flashbulb.cli import options
from flashbulb.cli.output import note, say, say_json
from flashbulb.config import Config, load_config
from flashbulb.errors import ModelError
from flashbulb.models import cache, dlib_faces
from flashbulb.models.catalogue import BUILT_IN, SFACE_FILE, SILERO_FILE, YUNET_FILE, needed
from flashbulb.models.choice import Models, prepare
from flashbulb.models.downloads import find
from flashbulb.models.face_choice import load_face_model, sface_is_here


@click.command()
@click.option("--list", "only_list", is_flag=True, help="Say what is present, and fetch nothing.")
@click.option("--no-captions", is_flag=True, help="Do not fetch the captioner.")
@click.option("--no-speech", is_flag=True, help="Do not fetch the models that listen.")
@options.embedder_option
@options.faces_option
@options.common_options
def models(
    only_list: bool,
    no_captions: bool,
    no_speech: bool,
    embedder: str | None,
    faces: str | None,
    store: str | None,
    config: str | None,
    as_json: bool,
) -> None:
    """Download and check the models that the settings need, and say what is present."""
    loaded = load_config(config, {"models.embedder": embedder, "models.faces": faces})
    names = [name for name in needed(loaded.models) if not (no_captions and name == "smolvlm")]
    try:
        if not only_list:
            _fetch(names, loaded.models.faces)
        if not (only_list or no_speech):
            _fetch_speech(loaded)
    except ModelError:
        _report(as_json)
        raise
    _report(as_json)


def _fetch(names: list[str], faces: str) -> None:
    for model in BUILT_IN.values():
        if model.name in names:
            cache.prepare(model)
    try:
        if faces != "none":
            load_face_model(faces, ask_again=True)
    except ModelError as error:
        if faces != "auto":
            raise
        note(f"Warning: {error}")  # everything else works without faces


def _fetch_speech(config: Config) -> None:
    chosen = Models(config)
    try:
        prepare(chosen.recogniser)
        prepare(chosen.voice_detector)
    except ModelError as error:
        note(f"Warning: {error}")  # everything else works without them


def _report(as_json: bool) -> None:
    rows: list[tuple[str, str, str, int, str, str]] = [
        (m.name, cache.state(m), m.job, cache.download_size(m), m.tokenizer.repo, m.licence)
        for m in BUILT_IN.values()
    ]
    sface, dlib = (
        "ready" if here else "missing" for here in (sface_is_here(), dlib_faces.installed())
    )
    size = SFACE_FILE.size + YUNET_FILE.size
    silero = "ready" if find(SILERO_FILE) else "missing"
    rows += [
        ("silero", silero, "detects voices", SILERO_FILE.size, SILERO_FILE.repo, "MIT"),
        ("sface", sface, "knows faces", size, SFACE_FILE.repo, "MIT, Apache-2.0"),
        ("dlib", dlib, "or this does", 0, "the dlib extra", "BSL-1.0, CC0"),
    ]
    keys = "name", "state", "job", "download_mb", "repo", "licence"
    report = [
        dict(zip(keys, row, strict=True)) | {"download_mb": round(row[3] / 1e6)} for row in rows
    ]
    if as_json:
        say_json(report)
        return
    for row in report:
        size_shown = f"{row['download_mb']:4} MB" if row["download_mb"] else " " * 7
        say("{name:12} {state:10} {job:17} {0}  {repo} ({licence})".format(size_shown, **row))
    note(f"Built graphs are in {cache.graphs_folder()}.")
