"""How many secrets are blanked, and how many ordinary numbers stay.

    python benchmarks/secret_quality.py [FILE]

The sentences of `secrets.txt` are model-written and model-labelled, with each secret in brackets.
They are for measuring: find faults with other sentences.
"""

import re
import sys
from pathlib import Path

from flashbulb.sensitive import BLANK, blanked, secrets_in

SECRET = re.compile(r"\[(.+?)\]")


def screened(line: str) -> str:
    said = SECRET.sub(r"\1", line)
    return blanked(said, secrets_in(said))


def is_hidden(line: str) -> bool:
    """Whether each word that is left can be found outside the secrets, as often."""
    left = re.findall(r"\w+", screened(line).replace(BLANK, " "))
    around = re.findall(r"\w+", SECRET.sub(" ", line))
    return all(left.count(word) <= around.count(word) for word in left)


def main(file: Path) -> None:
    lines = [line for line in file.read_text("utf-8").splitlines() if line and line[0] != "#"]
    secret = [line for line in lines if SECRET.search(line)]
    ordinary = [line for line in lines if line not in secret]
    exact = sum(screened(line) == SECRET.sub(BLANK, line) for line in secret)
    print(f"\nSecrets wholly blanked: {sum(map(is_hidden, secret))} of {len(secret)}")
    print(f"  and nothing else with them: {exact}")
    left = sum(screened(line) == line for line in ordinary)
    print(f"Ordinary sentences left alone: {left} of {len(ordinary)}")


if __name__ == "__main__":
    main(Path(sys.argv[1]) if sys.argv[1:] else Path(__file__).with_name("secrets.txt"))
