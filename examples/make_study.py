"""Write a small made-up study, to try `flashbulb compare` on.

    python examples/make_study.py FOLDER

It needs the `demo` extra, for its photos. The words, feelings and marks are model-written.
"""

import csv
import sys
from pathlib import Path

import av
import numpy as np
import pysubs2
from PIL import Image, ImageOps

from flashbulb.demo.recording import photo_path

MANIFEST = """\
policies: [adaptive, pad_arousal, random, nadine, nadine-hybrid]
agent: Robot
storage: 4
sessions:
"""
SESSION = """\
  - participant: {0}
    recording: {0}.mp4
    transcript: {0}.srt
    affect: {0}-affect.csv
    marks: {0}-marks.csv
    probes: {0}-probes.csv
"""
PROMPTS = "Go on.", "I see.", "And what else is new?", "Tell me more."
NEVER_TOLD = "Do you remember my trip to Peru?"
# The words, the robot's feeling, and for a marked moment the question that it answers.
TALKS = {
    "P01": """\
Hello, can you hear me all right?|neutral 0.2|
Oh, you move your head, that is funny!|surprise 0.7|
I came by bus today.|neutral 0.2|
My daughter Ines starts school in September.|joy 0.4|When does my daughter start school?
It is rather warm in here.|neutral 0.1|
We lost our old dog last winter.|sadness 0.6|What happened to our dog?
Well, that is how it goes.|neutral 0.2|
Ha, you are quicker than I thought!|joy 0.8|
I passed my driving test on the third try!|joy 0.9|How did my driving test go?
I think that is everything.|neutral 0.1|""",
    "P02": """\
Good morning, so you are the robot.|joy 0.4|
I work nights at the harbour, on the cranes.|neutral 0.3|Where do I work?
That noise outside is annoying.|anger 0.5|
Off the record, my brother owes me money.|sadness 0.5|
Let me think for a moment.|neutral 0.1|
A container nearly fell on me in March.|fear 0.9|What nearly fell on me?
Yes, quite.|neutral 0.1|
Wow, is it that late already?|surprise 0.6|
I am allergic to shellfish, by the way.|neutral 0.3|What am I allergic to?
See you next time.|joy 0.3|""",
    "P03": """\
Hi there, shall I sit here?|neutral 0.2|
This chair is really wobbly!|surprise 0.5|
I got engaged to Tomas on Saturday!|joy 1.0|Who did I get engaged to?
I do not know what else to say.|neutral 0.1|
We are saving up for a flat in Ghent.|joy 0.3|What are we saving for?
You have a nice voice.|joy 0.6|
Hm, maybe.|neutral 0.1|
Someone stole my bicycle from the station.|anger 0.8|What was stolen from me?
It might rain later.|neutral 0.2|
Thanks, this was fun.|joy 0.6|""",
    "P04": """\
Is this thing on?|neutral 0.1|
I taught chemistry for thirty years.|neutral 0.3|What did I teach?
Goodness, you startled me!|fear 0.6|
The coffee here is not bad.|joy 0.3|
My knee operation is on the ninth of May.|fear 0.3|When is my operation?
Right, right.|neutral 0.1|
What a clever machine you are!|joy 0.8|
My grandson won the county chess final!|joy 0.9|What did my grandson win?
I had better be going.|neutral 0.2|
Goodbye then.|neutral 0.1|""",
}
EVERY, FPS = 12, 2  # seconds from turn to turn; frames a second


def write_table(path: Path, rows: list[tuple[object, ...]]) -> None:
    with path.open("w", newline="", encoding="utf-8") as file:
        csv.writer(file).writerows(rows)


def write_video(path: Path, photo: str, seconds: int) -> None:
    picture = ImageOps.fit(
        Image.open(photo_path(photo)).convert("RGB"), (320, 240), centering=(0.5, 0)
    )
    with av.open(path, "w") as container:
        stream = container.add_stream("libx264", rate=FPS)
        stream.codec_context.width, stream.codec_context.height = picture.size
        for _ in range(seconds * FPS):
            container.mux(stream.encode(av.VideoFrame.from_ndarray(np.asarray(picture))))
        container.mux(stream.encode())


def write_session(folder: Path, person: str, photo: str) -> None:
    subtitles, marks = pysubs2.SSAFile(), [("start", "end")]
    affect, probes = [("at", "label", "intensity")], [("question", "at"), (NEVER_TOLD, "")]
    for number, line in enumerate(TALKS[person].splitlines()):
        words, feeling, question = line.split("|")
        start = EVERY * number + 2
        said = [(start, 5, f"{person}: {words}"), (start + 8, 2, f"Robot: {PROMPTS[number % 4]}")]
        subtitles += [pysubs2.SSAEvent(1000 * at, 1000 * (at + s), text=t) for at, s, t in said]
        affect.append((start + 6, *feeling.split()))
        if question:
            marks.append((start, start + 5))
            probes.append((question, start + 1))
    subtitles.save(str(folder / f"{person}.srt"))
    for name, rows in {"affect": affect, "marks": marks, "probes": probes}.items():
        write_table(folder / f"{person}-{name}.csv", rows)
    write_video(folder / f"{person}.mp4", photo, EVERY * len(affect[1:]) + 2)


def main(folder: Path) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    for person, photo in zip(TALKS, ["astronaut", "admiral"] * 2, strict=True):
        write_session(folder, person, photo)
    (folder / "lab.yaml").write_text(MANIFEST + "".join(map(SESSION.format, TALKS)), "utf-8")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
