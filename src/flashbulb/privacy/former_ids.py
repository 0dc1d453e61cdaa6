"""The ids that were merged into a person's. An older export still has them under those."""

import json

from flashbulb.store.base import FORMER_IDS, Store
from flashbulb.store.codecs import as_record


def former_ids(store: Store, person: str) -> list[str]:
    ids = (as_record(store.blob(person, FORMER_IDS)) or {}).get("ids")
    return [one for one in ids if isinstance(one, str)] if isinstance(ids, list) else []


def note_merge(store: Store, person: str, into: str) -> None:
    with store.lock(into):
        ids = {*former_ids(store, into), *former_ids(store, person), person} - {into}
        store.put_blob(into, FORMER_IDS, json.dumps({"ids": sorted(ids)}).encode())
