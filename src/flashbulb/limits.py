"""The most that any input may be. Each lies above what real users bring: see docs/limits.md."""

from flashbulb.errors import InputError

MB = MEGAPIXEL = 1_000_000

JPEG_PIXELS = 250 * MEGAPIXEL  # phones reach 200, and JPEG decodes straight to a smaller size
PICTURE_PIXELS = 120 * MEGAPIXEL
PICTURE_BYTES = 500 * MB
FRAME_PIXELS = 40 * MEGAPIXEL  # 8K is 35

TEXT_CHARACTERS = 100_000
NAME_CHARACTERS = 1_000
TIME_CHARACTERS = 100
QUESTION_READ = 2_000  # characters; the models read far less
PERSON_ID_BYTES = 200

SETTINGS_BYTES = 1 * MB
SETTINGS_DEPTH = 20
SETTINGS_VALUES = 20_000

AFFECT_BYTES = 100 * MB
AFFECT_ROWS = 1_000_000
TITLE_LINES = 1_000
PIPE_SECONDS = 5

RECORD_BYTES = 4 * MB  # two texts at their limit, all in escaped emoji, take 2.4
VECTOR_BYTES = 4 * MB
REPLY_BYTES = 1 * MB
JSON_DEPTH = 100
SOUL_DEPTH = 64  # less, so that a value still reads from inside the record that holds it

ARCHIVE_ENTRIES = 3_000_000
ARCHIVE_ENTRY_BYTES = 1_000 * MB
ARCHIVE_EXPANSION = 200  # pictures do not shrink at all, and logs about twentyfold

MESSAGES_AT_ONCE = 8  # of a user, with no reply between them
MESSAGE_PICTURES = 16

HTTP_UPLOAD_BYTES = 64 * MB
HTTP_JSON_BYTES = 2 * MB
URL_WORDS_CHARACTERS = 5_000  # even as escaped emoji, they fit the 64 kB of a request's head
HTTP_SOUND_SECONDS = 600
HTTP_BODY_SECONDS = 120
HTTP_REQUESTS = 128
HTTP_STREAMS = 32


def check_pixels(what: str, width: int, height: int, most: int) -> None:
    if width * height > most:
        raise InputError(
            f"{what} has too many pixels: {width} by {height}, and the limit is "
            f"{most / MEGAPIXEL:g} megapixels. Scale it down first."
        )


def check_bytes(what: object, size: int, most: int) -> None:
    if size > most:
        raise InputError(f"{what} is over the limit of {most / MB:g} MB. Use a smaller one.")


def check_length(what: str, text: str, most: int) -> None:
    if len(text) > most:
        raise InputError(
            f"{what} has {len(text):,} characters, and the limit is {most:,}. Shorten it."
        )
