from datetime import datetime
from zoneinfo import ZoneInfo

import pytest

from flashbulb.recall.question import understand

NOW = datetime(2025, 4, 3, 14, 30, tzinfo=ZoneInfo("Europe/Zurich"))  # a Thursday


@pytest.mark.parametrize(
    ("text", "topic"),
    [
        ("Do you remember the cat I showed you?", "the cat"),
        ("Can you recall the time we saw a boy dressed as a pirate?", "a boy dressed as a pirate"),
        (
            "Hey Nadine, I was wondering if you have any memory of the kite, by any chance?",
            "the kite",
        ),
        ("Think back to when I held up a mug.", "a mug"),
        ("A dog on a log - does that ring a bell?", "a dog on a log"),
        ("You once saw a man on a horse, didn't you?", "a man on a horse"),
        ("Have you got a picture of my wedding day?", "my wedding day"),
        ("Remember the ring I showed you?", "the ring"),
        ("remember my back pain?", "my back pain"),
        ("Remember when we met the mayor?", "met the mayor"),
        ("Remember when we met Sarah at the park?", "met sarah at the park"),
        ("I'm sad today, do you remember I got the job?", "the job"),
        ("the Black Friday sale", "the black friday sale"),
        ("the jump of 2000 metres", "the jump of 2000 metres"),
        ("I may go to the march", "may go to the march"),
        ("Tu te souviens de mon chat ?", "mon chat"),
        ("李雷的猫", "李雷的猫"),
    ],
)
def test_framing_is_not_content(text, topic):
    question = understand(text, NOW)
    assert (question.topic, question.period, question.meeting) == (topic, None, False)


def test_a_question_word_stays_for_the_sentence_models():
    assert understand("Remind me where I parked?", NOW).asked == "where i parked"


@pytest.mark.parametrize(
    "text",
    [
        "hi",
        "How are you?",
        "How are you today?",
        "How was your day?",
        "thanks a lot",
        "Good morning, Nadine",
        "Nice to meet you",
        "see you later",
        "How are you tonight?",
        "See you on Monday!",
        "Can we meet tomorrow?",
        "Merci beaucoup",
        "Do you remember?",
        "🎉",
    ],
)
def test_small_talk_asks_nothing(text):
    assert understand(text, NOW).is_empty


@pytest.mark.parametrize(
    ("phrase", "start", "end"),
    [
        ("yesterday", "2025-04-02 00", "2025-04-03 00"),
        ("yesterday morning", "2025-04-02 04", "2025-04-02 12"),
        ("the day before yesterday", "2025-04-01 00", "2025-04-02 00"),
        ("earlier today", "2025-04-03 00", "2025-04-04 00"),
        ("last night", "2025-04-02 17", "2025-04-03 06"),
        ("last Tuesday", "2025-04-01 00", "2025-04-02 00"),
        ("last Thursday", "2025-03-27 00", "2025-03-28 00"),
        ("on Tuesday last week", "2025-03-25 00", "2025-03-26 00"),
        ("last week", "2025-03-24 00", "2025-03-31 00"),
        ("last weekend", "2025-03-28 18", "2025-03-31 00"),
        ("three days ago", "2025-03-31 00", "2025-04-01 00"),
        ("in the last 2 days", "2025-04-01 14", "2025-04-03 14"),
        ("in March", "2025-03-01 00", "2025-04-01 00"),
        ("in May", "2024-05-01 00", "2024-06-01 00"),
        ("last April", "2024-04-01 00", "2024-05-01 00"),
        ("last month", "2025-03-01 00", "2025-04-01 00"),
        ("last summer", "2024-06-01 00", "2024-09-01 00"),
        ("in 2023", "2023-01-01 00", "2024-01-01 00"),
        ("on 9 July, 2022", "2022-07-09 00", "2022-07-10 00"),
        ("on February 29th", "2024-02-29 00", "2024-03-01 00"),
        ("on 2025-01-05", "2025-01-05 00", "2025-01-06 00"),
        ("in March last year", "2024-03-01 00", "2024-04-01 00"),
        ("in May 2 years ago", "2023-05-01 00", "2023-06-01 00"),
        ("between Monday and Tuesday", "2025-03-31 00", "2025-04-02 00"),
        ("from January to March", "2025-01-01 00", "2025-04-01 00"),
        ("on Tuesday two weeks ago", "2025-03-18 00", "2025-03-19 00"),
        ("since Monday", "2025-03-31 00", "9999-12-01 00"),
        ("before March", "1000-01-01 00", "2025-03-01 00"),
        ("hier soir", "2025-04-02 17", "2025-04-03 00"),
        ("la semaine dernière", "2025-03-24 00", "2025-03-31 00"),
    ],
)
def test_times(phrase, start, end):
    question = understand(f"Remember the cat I showed you {phrase}?", NOW)
    assert (f"{question.period.start:%Y-%m-%d %H}", f"{question.period.end:%Y-%m-%d %H}") == (
        start,
        end,
    )
    assert question.topic == "the cat"


@pytest.mark.parametrize(
    ("text", "meeting", "order", "dated"),
    [
        ("When did we first meet?", True, None, False),
        ("Do you remember how we met?", True, None, False),
        ("When did we meet for the first time?", True, None, False),
        ("When did we last meet?", False, "last", False),
        ("What did I say last time we met?", False, "last", False),
        ("Remember when we met yesterday?", False, None, True),
        ("What did I just show you?", False, "last", False),
        ("What did I say the other day?", False, "last", False),
        ("Qu'est-ce qu'on a fait la semaine dernière ?", False, None, True),
    ],
)
def test_questions_with_no_subject(text, meeting, order, dated):
    question = understand(text, NOW)
    assert (question.topic, question.meeting, question.order, bool(question.period)) == (
        "",
        meeting,
        order,
        dated,
    )
