from datetime import datetime, timedelta
from zoneinfo import ZoneInfo

import pytest

from flashbulb.recall.periods import told_periods

NOW = datetime(2025, 4, 3, 14, 30, tzinfo=ZoneInfo("Europe/Zurich"))  # a Thursday


def shown(period):
    """The first and last day, or the first and last minute. The year of NOW is left out."""
    ends, form = (period.start, period.end), "%Y-%m-%d %H:%M"
    if all((at.hour, at.minute) == (0, 0) for at in ends):
        ends, form = (period.start, period.end - timedelta(days=1)), "%Y-%m-%d"
    return "..".join(dict.fromkeys(f"{at:{form}}".removeprefix("2025-") for at in ends))


def told(text, at=NOW):
    return ", ".join(shown(period) for period in told_periods(text, at))


def rows(table):
    return [tuple(cell.strip() for cell in line.split("|")) for line in table.strip().splitlines()]


BY_TENSE = """
The chiropodist is on Monday | 04-07
I went on Sunday | 03-30
On Sunday, I went to chapel | 03-30
On Sunday, if it's dry, we'll walk up the hill | 04-06
My nephew lands on Saturday | 04-05
Priya flies home Tuesday | 04-08
We fly out Saturday | 04-05
Saw the physio Tuesday | 04-01
I've got the boiler man Tuesday | 04-08
I've been sick since Monday | 03-31
Dad's coming on Wednesday | 04-09
Dad's car broke down on Wednesday | 04-02
The man I met is coming on Friday | 04-04
I'm seeing the man I met on Friday | 03-28
I went on Monday and on Saturday I'm going again | 03-31, 04-05
I had the scan on Tuesday but the results won't come until Monday | 04-01, 04-03 14:30..04-08 00:00
I booked a table for Saturday | 04-05
I said I'd go on Sunday | 04-06
I'm so excited about Saturday | 04-05
I'm still aching from the run I did on Saturday | 03-29
gonna see my mom on sunday lol | 04-06
The concert was on Thursday | 03-27
The concert is on Thursday | 04-10
Friday suits me | 04-04
She's coming for Sunday dinner | 04-06
They moved it from Monday to Wednesday | 04-09
She's taking me on the eighteenth | 04-18
She took me on the eighteenth | 03-18
They've put me back to the twenty-ninth | 04-29
It was the 12th of June, but now it's the 19th | 2024-06-12, 2024-06-19
The rent is due on the first | 05-01
It has to be in by the 31st | 05-31
We're getting married in October | 10-01..10-31
We got married in October | 2024-10-01..2024-10-31
The baby's due in May | 05-01..05-31
My birthday is the eighth of March | 2026-03-08
I was born on March 8th, 1951 | 1951-03-08
Come September she'll be at school | 09-01..09-30
I've booked a cottage for the autumn | 09-01..11-30
We painted it in the summer | 2024-06-01..2024-08-31
I'll start in the new year | 2026-01-01..2026-01-31
I'm off to Leeds at the weekend | 04-04 18:00..04-07 00:00
I was in Leeds over the weekend | 03-28 18:00..03-31 00:00
Interview's Tuesday, wish me luck | 04-08
Mum turns ninety in November | 11-01..11-30
I've been invited to a wedding in August | 08-01..08-31
They've given me a date, the 6th of May | 05-06
The orthodontist bumped us to April thirtieth | 04-30
They've knocked my tooth back to the third of July | 07-03
She nudged it to Monday | 04-07
I've paid for the dinner on the thirtieth | 04-30
got tickets, mogwai on the 28th | 04-28
Got a letter about the hearing on the 2nd of May | 05-02
I've had the bill on the 2nd of April | 04-02
Dad died on April 20th | 2024-04-20
She offered to drive me on Monday | 03-31, 04-07
Got the dentist Tuesday, ugh | 04-01, 04-08
Nearly forgot, bins go out Monday | 03-31, 04-07
We settled on June for the wedding | 06-01..06-30
I waited until Monday | 03-31
I keep thinking about 2014, when I spent the whole year cycling | 2014-01-01..2014-12-31
He still brings up 2018 | 2018-01-01..2018-12-31
She's expecting! September! | 09-01..09-30
We're having the June week in Brittany | 06-01..06-30
I'm saving for our October trip | 10-01..10-31
I have to renew it before June | 05-01..05-31
I told him on Monday that the party is on Saturday | 03-31, 04-05
I'm off to see Summer on Friday | 04-04
I done it Monday | 03-31
Looking forward to Christmas | 12-24..12-26
Thursday. | 04-10
Je suis allé à Paris en mars | 03-01..03-31
J'ai vu Paul lundi | 03-31
Je vais chez le dentiste lundi | 04-07
"""
FROM_NOW = """
The dentist is next Thursday | 04-10
The dentist is next Friday | 04-11
The dentist is next Sunday | 04-06
The dentist is next Tuesday | 04-08
We're having a do this Saturday | 04-05
I rang her this Monday | 03-31
It's a week on Friday | 04-11
It's Friday week | 04-11
It's a fortnight tomorrow | 04-18
It's two weeks from today | 04-17
He died a year ago today | 2024-04-03
It was a week last Monday | 03-24
I saw her the Friday before last | 03-21
He's back the week after next | 04-14..04-20
It's the day after tomorrow | 04-05
I fell the night before last | 04-01 17:00..04-02 06:00
They come in three days | 04-06
They come in ten days' time | 04-13
The exam is only five days away | 04-08
It came eighteen days ago | 03-16
It came twenty-one days ago | 03-13
It came two or three days ago | 03-31..04-01
I rang half an hour ago | 04-03 13:42..04-03 14:18
I rang a fortnight ago | 03-16 09:42..03-24 19:18
My aunt arrives next week | 04-07..04-13
I see him Tuesday next week | 04-08
We move next month | 05-01..05-31
I retire next year | 2026-01-01..2026-12-31
We're going next June | 06-01..06-30
I'm busy for the next three days | 04-03 14:30..04-06 14:30
We're camping this weekend | 04-04 18:00..04-07 00:00
We're camping next weekend | 04-11 18:00..04-14 00:00
I lost my job today | 04-03
Tomorrow's the big day | 04-04
Last week's lesson went badly | 03-24..03-30
I'm seeing Jo tomorrow evening | 04-04 17:00..04-05 00:00
We went camping two weekends ago | 03-21 18:00..03-24 00:00
Two summers ago we went to Crete | 2023-06-01..2023-08-31
She died three years ago last Tuesday | 2022-04-01
This time next week I'll be on a beach | 04-10
I'll see him a week today | 04-10
I've been ill all week | 03-31..04-06
I'm off in the morning | 04-04 04:00..04-04 12:00
On part demain matin | 04-04 04:00..04-04 12:00
On part la semaine prochaine | 04-07..04-13
Je l'ai vu il y a sept jours | 03-27
Je l'ai vu avant-hier | 04-01
"""
COMPOSED = """
I was away July 25-26 | 2024-07-25..2024-07-26
I was away July 25-26, 2023 | 2023-07-25..2023-07-26
I'm away 25-26 July | 07-25..07-26
I was there between 25 and 26 July | 2024-07-25..2024-07-26
I'm there between the 2nd and the 6th of June | 06-02..06-06
I'm there from the 28th to the 3rd of June | 05-28..06-03
It was after July 24 and before August 1 | 2024-07-25..2024-07-31
I'm in Hull from Monday to Wednesday | 04-07..04-09
I was in Hull from Friday until Monday | 03-28..03-31
I was in Hull Monday to Wednesday last week | 03-24..03-26
We were there from November to February | 2024-11-01..02-28
I taught there from 1968 to 1990 | 1968-01-01..1990-12-31
I'm working on Monday and Wednesday | 04-07, 04-09
I'm working on the 3rd and the 9th of June | 06-03, 06-09
It arrived yesterday at 3 pm | 04-02 14:00..04-02 16:00
It arrived at 9.15 a.m. yesterday | 04-02 08:15..04-02 10:15
It's the twenty-first of April at ten past two | 04-21 13:10..04-21 15:10
It's on Monday at quarter to four | 04-07 14:45..04-07 16:45
It's half two tomorrow | 04-04 13:30..04-04 15:30
It's at eight on Saturday night | 04-05 19:00..04-05 21:00
It's on Saturday at eight | 04-05 07:00..04-05 21:00
It's tomorrow at noon | 04-04 11:00..04-04 13:00
I woke last night at two | 04-03 01:00..04-03 03:00
I was out yesterday from 2 to 4pm | 04-02 14:00..04-02 16:00
I was out yesterday after 18:30 | 04-02 18:30..04-03 00:00
The taxi's coming at five | 04-03 16:00..04-03 18:00
The op is on Monday, and I'll have to be there at 7am | 04-07
C'est demain à 15h30 | 04-04 14:30..04-04 16:30
It was 7/25/2024 | 2024-07-25
It was 25.07.2024 | 2024-07-25
It was on 3/5/2025 | 03-05
It will be on 3/5/2025 | 05-03
It's on 4/12 | 04-12
It's at 3pm on 25 July | 07-25 14:00..07-25 16:00
We danced on the evening of 7 July, 2023 | 2023-07-07 17:00..2023-07-08 00:00
He's coming Wednesday between 8 and 12 | 04-09 08:00..04-09 12:00
The surgery is next Wed at 8 AM | 04-09 07:00..04-09 09:00
My exam's on the 2nd of next month | 05-02
We're away the whole of August | 08-01..08-31
On Friday 25 people came | 03-28
Du 3 au 7 mai je suis en vacances | 05-03..05-07
It's Friday the 13th | 06-13
It's on Tuesday 6 May | 05-06
We go at the end of May | 05-21..05-31
We went in early March | 03-01..03-11
We go mid-June | 06-10..06-21
It's due at the end of the month | 04-21..04-30
It's due early next week | 04-07..04-09
I'll do it later this week | 04-03 14:30..04-07 00:00
It broke at the start of last year | 2024-01-01..2024-05-01
It's the first week of June | 06-01..06-07
It's the last Friday in May | 05-30
It's the second weekend in May | 05-09 18:00..05-12 00:00
I went the Sunday before 25 March 2023 | 2023-03-19
They're all coming at Easter | 04-18..04-21
We went over the Easter weekend | 2024-03-29..2024-04-01
It's shut on Good Friday | 04-18
I got it for Christmas | 2024-12-24..2024-12-26
It snowed on New Year's Eve | 2024-12-31
I fell two days before Christmas Day | 2024-12-23
It was the week after Halloween | 2024-11-01..2024-11-07
I'm hosting on Thanksgiving | 11-27
In 1974 we took the boat to Cork | 1974-01-01..1974-12-31
We met in nineteen sixty-eight | 1968-01-01..1968-12-31
We met in '68 | 1968-01-01..1968-12-31
That was the summer of 1976 | 1976-06-01..1976-08-31
I was a mod in the sixties | 1960-01-01..1969-12-31
I had one in the 80s | 1980-01-01..1989-12-31
I've lived here since 1974 | 1974-01-01..1974-12-31
"""
NO_TIME = """
I swim on Mondays
Every Friday we have fish
I always ring her on a Sunday
We usually go in August
We used to go in August
I work Monday to Friday
I take my pills at eight
I walk the dog in the morning
I learned to swim at six
I have yoga on Tuesday nights
I live at 25 March Road
I gave June 20 quid
I swim in summer
My friend April has had twins
I bought a scarf for June
I had a card from May
We had tea in April's garden
August is my grandson
Nothing beats a Sunday roast
The Friday club has folded
I finally read 1984
The code is 2019
It cost 2000 pounds
We came in 2000 strong boats
I may go, and this may be the last chance
We had to march 5 miles
It's on the second floor
I was the first to arrive
That's the third one I've broken
It's her 80th
We learned about Henry the Eighth
Wait a second
Thanks, June
It weighs about 2000 tons
I'll be with you in a minute
I knitted it in three days
I haven't seen him in two years
We stayed for two weeks
The shop is ten minutes away
The next day we drove home
It was my last week at the mill
She's in her sixties
I broke my hip in the fall
She lent me a spring for the gate
Merry Christmas!
I've made the Christmas cake
Add 1/2 a cup
It's open 24/7
We're on version 3.11.12
They won 3-1
It was on the 31st of February
Good morning! How are you today?
Lovely day today
Have a good weekend
"""


@pytest.mark.parametrize(("text", "expected"), rows(BY_TENSE) + rows(FROM_NOW) + rows(COMPOSED))
def test_what_a_statement_tells_of(text, expected):
    assert told(text) == expected


@pytest.mark.parametrize("text", NO_TIME.strip().splitlines())
def test_habits_names_and_numbers_are_no_time(text):
    assert told(text) == ""


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("I burnt the rice tonight", "04-02 17:00..04-03 06:00"),
        ("I burnt the rice this evening", "04-02 17:00..04-03 06:00"),
        ("I rang the bank earlier today", "04-02 00:00..04-03 00:10"),
        ("I rang the bank this afternoon", "04-02 12:00..04-02 18:00"),
        ("I'll ring the bank this afternoon", "04-03 12:00..04-03 18:00"),
        ("I'll ring the bank tomorrow", "04-03"),
    ],
)
def test_the_small_hours_belong_to_the_day_before(text, expected):
    assert told(text, NOW.replace(hour=0, minute=10)) == expected


def test_a_time_is_found_late_in_a_long_turn():
    text = "We stopped for coffee and the children argued. " * 250 + "The ferry is on Monday."
    assert told(text) == "04-07"


def test_a_day_is_whole_when_the_clocks_change():
    (sunday,) = told_periods("I went on Sunday", NOW)
    assert sunday.end.timestamp() - sunday.start.timestamp() == 23 * 3600
