import pytest

from flashbulb.selection.speech import intent

KEEP = """\
Remember this.
remember this moment
Please remember this!
Nadine, remember this.
nadine remember this
Okay, remember that my sister is called Ana.
Remember my locker number is 12.
Don’t forget this.
Can you remember this for me?
Will you remember this?
I want you to remember what I am wearing.
Souviens-toi de ça !"""

RECALL = """\
Remember my Paris trip?
remember my paris trip
Do you remember the cat?
Do you remember this?
Remember this?
You still remember my dog, right? Do you recall his name?
Remember when we went to the lake
Can you remember what I wore?
What did I tell you about my job?
Have you forgotten my birthday?
Remind me what we talked about.
Tu te souviens de mon voyage ?"""

NEITHER = """\
I got the job!
I remember my first day at school.
I can't remember this.
I will always remember this day.
I must remember to buy milk.
Remember to lock the door.
Remembrance Day is on Sunday.
They issued a recall for my car.
What did you have for lunch?
🎉"""


@pytest.mark.parametrize(
    ("utterance", "expected"),
    [
        (line, expected)
        for lines, expected in ((KEEP, "keep"), (RECALL, "recall"), (NEITHER, None))
        for line in lines.splitlines()
    ],
)
def test_intent(utterance, expected):
    assert intent(utterance) == expected
