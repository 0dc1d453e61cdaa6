"""Scenes, recollections and decisions as lines of text."""

from datetime import datetime, tzinfo

from flashbulb.cli.output import say
from flashbulb.recall.messages import where_seen
from flashbulb.recall.passages import is_short_reply
from flashbulb.recall.visits import VISIT
from flashbulb.records import CHANGE, Decision, Recollection, Scene
from flashbulb.text import last_question


def clock(at: datetime, zone: tzinfo) -> str:
    return f"{at.astimezone(zone):%Y-%m-%d %H:%M:%S.%f}"[:-5]


def scene_line(scene: Scene, zone: tzinfo) -> str:
    # No command takes the id of a visit.
    parts = [clock(scene.at, zone), VISIT if scene.scene_type == VISIT else scene.id]
    if scene.scene_type == "first_meeting":
        return "  ".join([*parts, "first meeting"])
    if scene.scene_type == CHANGE:
        parts.append("something changed")
    if scene.emotion_label not in (None, "neutral") and scene.intensity is not None:
        parts.append(f"{scene.emotion_label} {scene.intensity:.2f}")
    if scene.utterance:
        parts.append(f'{scene.speaker + ": " if scene.speaker else ""}"{scene.utterance}"')
    return "  ".join(parts)


def say_scene(scene: Scene, zone: tzinfo, lead: str = "") -> None:
    absent = "(no caption yet)" if scene.has_picture else "(too dark to caption)"
    indent = " " * (len(lead) or 4)
    say(lead + scene_line(scene, zone))
    if scene.image_path:
        say(indent + (scene.description or absent))
        say(indent + str(scene.image_path))
    elif scene.description:
        say(indent + scene.description)


def say_recollections(hits: list[Recollection], zone: tzinfo) -> None:
    for hit in hits:
        say_scene(hit.scene, zone, f"{hit.confidence:4.0%}  ")
        if asked := _question_before(hit):
            say(f"      in answer to {asked}")
        if hit.box:
            say(f"      saw {where_seen(hit)} (box {', '.join(map(str, hit.box))})")
        if hit.outdated_by:
            say(f"      outdated by {scene_line(hit.outdated_by, zone)}")
        say(f"      because {', and '.join(hit.why)}")
    if not hits:
        say("I do not remember that.")


def _question_before(hit: Recollection) -> str | None:
    """What someone else asked, if this is a short reply to it."""
    scene, before = hit.scene, next(iter(hit.context), None)
    if not (scene.utterance and is_short_reply(scene.utterance) and before):
        return None
    asked = last_question(before.utterance)
    if not asked or before.at > scene.at or before.speaker == scene.speaker:
        return None
    return f'{before.speaker or before.person}: "{asked}"'


def decision_line(decision: Decision, zone: tzinfo) -> str:
    outcome = "kept" if decision.kept else "pending" if decision.pending else "skipped"
    scene = f" ({decision.scene.id})" if decision.scene else ""
    score = f"{decision.memorability:.2f}"
    return f"{clock(decision.at, zone)}  {outcome:7}  {score}  {decision.reason}{scene}"
