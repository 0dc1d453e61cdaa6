"""Progress bars, on standard error."""

import sys
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager

from flashbulb.memory import SelectiveMemory


@contextmanager
def progress_bar(label: str) -> Iterator[Callable[..., None]]:
    """Gives a function of done, total and a new label. The bar appears when it is first called."""
    from rich.console import Console
    from rich.markup import escape
    from rich.progress import Progress

    # On a shared terminal, results must scroll above the bar. In a pipe they must stay put.
    bar = Progress(console=Console(stderr=True), redirect_stdout=sys.stdout.isatty())
    task = bar.add_task(label, total=None)
    with ExitStack() as stack:

        def update(done: float, total: float | None, label: str = label) -> None:
            bar.update(task, completed=done, total=total, description=escape(label))
            if not bar.live.is_started:
                stack.enter_context(bar)

        yield update


def finish_captions(memory: SelectiveMemory) -> None:
    with progress_bar("Finishing scenes") as update:
        memory.finish(update)
