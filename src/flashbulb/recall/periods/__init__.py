"""Reading phrases such as "last Tuesday" or "a week on Friday" as spans of time.

Date libraries give one instant for such a phrase, and find dates in "may" and "a second". A
memory needs the whole span, and no false alarm. Text becomes tagged `words`, the `grammar` reads
runs of those as parts, and parts that stand together are `phrases`. `tense` says which way they
point, `sense` whether they are meant as times, and `mentions` takes a text through all of these.
"""

from flashbulb.recall.periods.mentions import Mention, find_mentions, told_periods
from flashbulb.recall.periods.spans import Period
from flashbulb.recall.periods.tense import Tense

__all__ = ["Mention", "Period", "Tense", "find_mentions", "told_periods"]
