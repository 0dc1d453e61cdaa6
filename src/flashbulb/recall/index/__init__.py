"""The search index: flat arrays for each day of a person's scenes, saved as blobs in the store."""

from flashbulb.recall.index.index import GONE, Index
from flashbulb.recall.index.table import THE_AGENT, THE_PERSON, code

__all__ = ["GONE", "THE_AGENT", "THE_PERSON", "Index", "code"]
