"""A person's terms as they are written: consent, study condition, and the mark of erasures."""

import json
from typing import get_args

from flashbulb.config import POLICIES
from flashbulb.records import Consent, Terms
from flashbulb.store.codecs import as_record

OFF = "off"
"""The condition of a study in which nothing is stored or recalled."""
CONDITIONS = (*POLICIES, OFF)


def read_terms(data: bytes | None) -> Terms:
    if data is None:
        return Terms()
    record = as_record(data)
    if record is None or record.get("consent", "") not in (None, *get_args(Consent)):
        return Terms("withdrawn", damaged=True)  # it may have said no
    condition = record.get("condition")
    return Terms(
        record.get("consent"),
        condition if condition in (None, *CONDITIONS) else OFF,
        mark=str(record.get("mark", "")),
    )


def terms_bytes(terms: Terms) -> bytes:
    record = {"consent": terms.consent, "condition": terms.condition, "mark": terms.mark}
    return json.dumps(record).encode()
