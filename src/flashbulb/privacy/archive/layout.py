"""The names inside an archive."""

from flashbulb.ids import folder_name

MANIFEST = "flashbulb.json"
PEOPLE, PROFILE, SCENES, LOG_FILES, FILES = "people", "profile.json", "scenes", "logs", "files"
WORDS = "words.jsonl"


def folder_of(person: str) -> str:
    return f"{PEOPLE}/{folder_name(person)}"


def scene_stem(person: str, scene_id: str) -> str:
    return f"{folder_of(person)}/{SCENES}/{scene_id}"
