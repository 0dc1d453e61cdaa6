"""What the two visitors show and say, and what they ask afterwards. The words are made up."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Turn:
    shows: str | None
    label: str
    intensity: float
    says: str


@dataclass(frozen=True)
class Visit:
    person: str
    """Also the name of their photo."""
    turns: tuple[Turn, ...]


VISITS = (
    Visit(
        "astronaut",
        (
            Turn("coffee", "neutral", 0.4, "Just a moment, I am nearly done."),
            Turn("rocket", "joy", 0.9, "Look at this! They picked me for the next mission!"),
            Turn(None, "neutral", 0.1, "I take my tablets at eight every evening."),
            Turn(
                "cat",
                "sadness",
                0.8,
                "And this is Chelsea. I will miss her so much while I am away.",
            ),
            Turn(None, "joy", 0.7, "Do you remember my trip to Paris?"),
        ),
    ),
    Visit(
        "admiral",
        (
            Turn("motorcycle", "surprise", 0.8, "Look what my crew gave me for my retirement!"),
            Turn("coffee", "neutral", 0.2, "Remember this, it is how I take it."),
        ),
    ),
)

TALKS = {
    "Two weeks ago": (
        ("agent", "Good evening! Where do you live?"),
        ("admiral", "In Arlington, by the river."),
        ("agent", "For your stiff knee, try a short walk after lunch."),
        ("admiral", "Off the record, I am afraid of the dentist."),
    ),
    "Yesterday": (
        ("admiral", "Hello again, how are you?"),
        ("admiral", "I have moved. I live in Boston now."),
    ),
}
"""With no camera."""

DAYS_AGO = {"visits": 21, "Two weeks ago": 14, "Yesterday": 1}

QUESTIONS = (
    ("astronaut", "Do you remember the cat I showed you?"),
    ("astronaut", "Remember when I told you about the mission?"),
    ("astronaut", "Do you remember my trip to Paris?"),
    ("admiral", "What did I get for my retirement?"),
    ("admiral", "Where do I live?"),
    ("admiral", "What did you suggest for my knee?"),
    ("admiral", "Where did I leave my cup?"),
    ("admiral", "What am I afraid of?"),
    ("admiral", "Do you remember the cat I showed you?"),
)
