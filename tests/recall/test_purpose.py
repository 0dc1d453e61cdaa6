from datetime import datetime
from zoneinfo import ZoneInfo

import pytest

from flashbulb.recall.question import understand

NOW = datetime(2025, 4, 3, 14, 30, tzinfo=ZoneInfo("Europe/Zurich"))  # a Thursday
FLAGS = ("ahead", "of_talk", "earlier", "meeting", "anything", "greeting")

# A question | its topic | the day on which its period starts | what else is read in it
TO_COME = """
What have I got on on Thursday? | | 04-10 | ahead
Am I doing anything this Saturday? | | 04-05 | ahead
What's coming up? | | | ahead
any plans? | | | ahead
Any plans for the weekend? | | 04-04 | ahead
anything tuesday | | 04-08 | ahead
Anything going on this Monday? | | 04-07 | ahead
What is happening on weekend? | | 04-04 | ahead
Refresh my memory, what's happening on the 20th? | | 04-20 | ahead
Be a love and tell me what's on deck for Friday | | 04-04 | ahead
Is Tuesday free? | | 04-08 | ahead
What do I need to remember for Monday? | | 04-07 | ahead
Any idea what I'm up to Wednesday? | | 04-09 | ahead
Anything on Monday? | | 04-07 | ahead
What's on tomorrow? | | 04-04 | ahead
What's on today? | | 04-03 | ahead
Am I free Friday afternoon? | | 04-04 | ahead
What have I got lined up for the autumn? | | 09-01 | ahead
Is there anything in the diary for next week? | | 04-07 | ahead
What am I supposed to be doing on the 12th? | | 04-12 | ahead
Remind me what's happening on Tuesday | | 04-08 | ahead
Do I have any appointments this month? | | 04-03 | ahead
What does the rest of the week look like? | | 04-03 | ahead
What have I got to look forward to? | | | ahead
whats happening in the next few days | | 04-03 | ahead
What did I say I was doing on Saturday? | | 04-05 | ahead
Who is coming on Sunday? | | 04-06 | ahead
When is my next blood test? | my next blood test | | ahead
When am I seeing the optician? | the optician | | ahead
Is the plumber coming on Monday? | the plumber | 04-07 | ahead
Where am I going in June? | going | 06-01 | ahead
What were my plans for the shed? | my plans for the shed | |
When is Noor planning to go camping? | noor planning to go camping | |
Any trips coming up? | trips | | ahead
How's my week looking? | | 04-03 | ahead
What's in the pipeline? | | | ahead
Is my diary clear on Friday? | | 04-04 | ahead
Did I mention any plans for the weekend? | | 04-04 | ahead
What time is the dentist today? | the dentist | 04-03 | ahead
What am I reading this week? | reading | 03-31 |
Qu'est-ce que je fais demain ? | | 04-04 | ahead
"""
OF_A_TIME = """
What did I tell you on Monday? | | 03-31 | of_talk
What was I nattering about last Wednesday? | | 04-02 | of_talk
What was I mithering on about yesterday? | | 04-02 | of_talk
What were we going on about on Sunday night? | | 03-30 | of_talk
What did I have to say for myself on Tuesday? | | 04-01 | of_talk
On Monday, what did we chat about? | | 03-31 | of_talk
Did I mention anything interesting last week? | | 03-24 | of_talk
Can you sum up yesterday's conversation? | | 04-02 | of_talk
What did you see yesterday at 3 pm? | | 04-02 | of_talk
What did we talk about July 25-26? | | 2024-07-25 | of_talk
What did I tell you on Monday about the roof? | the roof | 03-31 | of_talk
Remember the cat I showed you in March? | the cat | 03-01 | of_talk
What did I tell you about last summer? | | 2024-06-01 |
What did I bend your ear about on Sunday? | | 03-30 | of_talk
Yesterday, what did I say at 3pm? | | 04-02 | of_talk
What did I say on Monday about next week? | next week | 03-31 | of_talk
What did I bore you with yesterday? | | 04-02 |
What did we talk about two weeks ago today? | | 03-20 | of_talk
What did I say in the early hours of March 25th? | | 03-25 | of_talk
What did we chat about in the last few days of March? | | 03-27 | of_talk
What did we have planned for March 28th? | | 03-28 |
Anything happen on Monday? | | 03-31 |
My memory's like a sieve. What did we discuss on the 28th? | | 03-28 | of_talk
What did we chat about on Monday, out of interest? | | 03-31 | of_talk
What did I tell you first thing this morning? | | 04-03 | of_talk
What took place in March? | | 03-01 |
How was my weekend? | | 03-28 |
Did I run yesterday? | run | 04-02 |
What did I say about the rabbit yesterday? | the rabbit | 04-02 |
How often has Noor gone swimming in 2025? | often has noor gone swimming | 01-01 |
What did I get up to in 1974? | | 1974-01-01 |
What happened this week? | | 03-31 |
What's been going on this month? | | 04-01 |
Give me a rundown of last week | | 03-24 |
How did I spend last weekend? | | 03-28 |
Can you tell me what I did on the 25th? | | 03-25 |
Do you remember what Tom cooked on Sunday? | tom cooked | 03-30 |
Where did I go in March? | go | 03-01 |
What did I eat yesterday? | eat | 04-02 |
What did I dream about last night? | dream | 04-02 |
What did the doctor say on Monday? | the doctor | 03-31 |
Did I take my pills on Monday? | take my pills | 03-31 |
What did Noor paint in July 2023? | noor paint | 2023-07-01 |
What did I buy before Tuesday? | buy | 1000-01-01 |
"""
SUBJECTS = """
What is my name? | my name | |
Do you remember my son? | my son | |
Do you remember LA? | la | |
What did I think of 1984? | 1984 | |
What did I tell you about April? | april | |
How was the Sunday roast? | the sunday roast | |
What do I do on Mondays? | mondays | |
What did I say you should call me? | call | |
What did I do for a living? | a living | |
What was I rambling on about my knee? | my knee | |
What do you know about my garden? | my garden | |
When did I last see my sister? | my sister | | last
Who came to my wedding? | my wedding | |
Who visited Rome? | visited rome | |
When did we talk about the boiler? | the boiler | |
What did I say about my cat the first time we talked? | my cat | | first
Have I been to Rome before? | rome | |
Did I tell you about my hip before? | my hip | |
Where am I from? | where am i from | |
Do you remember Will? | will | |
Which show did I like? | show | |
What did I use to clean the oven? | use to clean the oven | |
What do I take before bed? | take before bed | |
Where was our first date? | our first date | |
When was my last dentist appointment? | my last dentist appointment | |
Where did I put my keys earlier? | put my keys | |
What do I eat before a race? | eat before a race | |
Did I lock up before the trip? | lock up before the trip | |
What did I say about the June trip? | the june trip | |
Sorry to bother you, but when's the dentist again? | the dentist | |
The quiz, when is it? | the quiz | |
What did I say about my first day? | my first day | |
How old is my dog? | old is my dog | |
Am I used to the new pills? | used to the new pills | |
"""
CHANGES = """
Where did I live before? | live | | earlier
Where did I use to work? | work | | earlier
What car did I used to drive? | car did i drive | | earlier
What was my old address? | my address | | earlier
Who was my previous doctor? | my doctor | | earlier
When was the scan originally? | the scan | | earlier
When was the scan before they changed it? | the scan | | earlier
Where did I work before Spotify? | work | | earlier
Who cut my hair before Sandra? | cut my hair | | earlier
What did I drink before I gave up coffee? | drink | | earlier
What tablets was I on before the losartan? | tablets | | earlier
Who sold me fish before the sisters? | sold me fish | | earlier
Who was my dentist before Dr. Okafor? | my dentist | | earlier
What was the first date for the scan? | the date for the scan | | earlier
Which colour did we first want? | colour | | earlier
Where did I work earlier? | work | | earlier
What was my last address? | my address | | earlier
"""
NO_SUBJECT = """
Who visited yesterday? | | 04-02 | of_talk who
Did anyone come round? | | | who
Has anybody been by today? | | 04-03 | of_talk who
Who popped in on Monday? | | 03-31 | of_talk who
Did I have any visitors last week? | | 03-24 | of_talk who
Who was around yesterday? | | 04-02 | of_talk who
Has anyone else been in the house? | | | who
Who came to see me? | | | who
Who was here while I was out? | | | who
Who did you see this morning? | | 04-03 | of_talk who
When did you last see me? | | | seen last
When did we last talk? | | | seen last
When was the last time we spoke? | | | seen last
Do you remember when we last chatted? | | | seen last
How long has it been since I saw you? | | | seen
When was I last here? | | | seen last
Was I here on Monday? | | 03-31 | of_talk seen
Did we speak yesterday? | | 04-02 | of_talk seen
What did we talk about last time? | | | last
What were we just talking about? | | | last
What was I wittering on about? | | | last
Where did we leave off? | | | last
What have I been up to lately? | | | last
What did I tell you the very first time we talked? | | | of_talk meeting
What was our first conversation about? | | | of_talk meeting
What did we speak about the very first day? | | | of_talk meeting
When did we first talk? | | | meeting
Can you tell me when we first met? | | | meeting
What was I wearing when we first met? | | | meeting
What was the first thing I ever said to you? | | | first
What have I told you so far? | | | anything
Tell me three things you know about me. | | | anything
What have you learned about me? | | | anything
How much do you actually know about me? | | | anything
What have we talked about? | | | anything
Sum up what you remember. | | | anything
Remember me, do you? | | | anything
Do you know who I am? | | | anything
So what have you gleaned about me? | | | anything
Name five things about me | | | anything
What do you remember? | | | anything
Hello again! | | | greeting
Morning, love | | | greeting
Good evening Nadine, how are you? | | | greeting
Hiya, I'm back | | | greeting
How are you today? | | | greeting
Morning! Did you sleep well? | | | greeting
Bonjour ! | | | greeting
Hi, where did I park? | park | |
Good night | | |
Thanks, see you tomorrow | | |
Have a good weekend | | |
Have I told you this before? | | |
"""


def rows(*tables):
    lines = [line for table in tables for line in table.strip().splitlines()]
    return [tuple(cell.strip() for cell in line.split("|")) for line in lines]


@pytest.mark.parametrize(
    ("text", "topic", "start", "rest"), rows(TO_COME, OF_A_TIME, SUBJECTS, CHANGES, NO_SUBJECT)
)
def test_what_a_question_asks(text, topic, start, rest):
    question = understand(text, NOW)
    day = f"{question.period.start:%Y-%m-%d}".removeprefix("2025-") if question.period else ""
    read = [flag for flag in FLAGS if getattr(question, flag)] + [question.visit, question.order]
    assert (question.topic, day, " ".join(filter(None, read))) == (topic, start, rest)
    assert question.is_empty == (not topic and not start and rest in ("", "greeting"))
    assert not (question.ahead and question.period and question.period.start < NOW)


@pytest.mark.parametrize(
    ("text", "topic", "dated"),
    rows("""
Do you remember the postcard from April? | the postcard | the postcard from april
What did I say about my wedding in October? | my wedding | my wedding in october
Show me the photo from Christmas | | the photo from christmas
What did I buy for June? | buy | buy for june
Who is running the quiz from May? | running the quiz | running the quiz from may
When is the party on Saturday? | the party | the party on saturday
What did I tell you about Friday? | | friday
Where did I go in March? | go |
Did I water the fern on Monday? | water the fern |
What did my sister do in March? | my sister |
Remember the parcel from yesterday? | the parcel |
"""),
)
def test_a_time_that_may_be_part_of_the_subject(text, topic, dated):
    question = understand(text, NOW)
    assert (question.topic, question.dated_topic) == (topic, dated)
    assert question.period and not question.of_talk


@pytest.mark.parametrize(
    ("text", "teller"),
    rows("""
What did you tell me about the pills? | agent
Which book did you recommend? | agent
You said something about frost, what was it? | agent
What was your advice on the roses? | agent
What were you saying about the bus? | agent
What did I say you should call me? | person
What did I ask you to remind me of? | person
Have I mentioned my brother? | person
Would you say I like jazz? |
What would you have said about the vase? |
Can you tell me where my keys are? |
What's your advice on the roses? |
What have you been told about my diet? |
What was I told about the stitches? |
What did the nurse say? |
"""),
)
def test_whose_words_are_asked_for(text, teller):
    assert understand(text, NOW).teller == (teller or None)


@pytest.mark.parametrize(
    ("text", "asked"),
    rows("""
Where did I live before I moved? | where did i live
What tablets was I on before the losartan? | what tablets was i on
Where did I use to work? | where did i work
"""),
)
def test_the_change_is_no_part_of_what_is_asked(text, asked):
    assert understand(text, NOW).asked == asked


@pytest.mark.parametrize(
    ("time", "about"),
    [("a fortnight ago", True), ("a few days ago", True), ("three days ago", False)],
)
def test_a_loose_span_says_so(time, about):
    assert understand(f"What did I say {time}?", NOW).period.about == about
