"""What several processes do at the same instant. It is apart, so that they can import it."""

import asyncio

from flashbulb import StoreError
from flashbulb.soul import Soul
from souls import listen


def open_new_files(folder, name, start, results):
    failures = []
    for number in range(40):
        start.wait(30)
        try:
            asyncio.run(Soul(name, listen, state=folder / f"{number}.sqlite").close())
        except StoreError as error:
            failures.append(str(error))
    results.put(failures)
