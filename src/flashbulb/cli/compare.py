"""`flashbulb compare`: a lab's sessions under several policies."""

from pathlib import Path

import click

from flashbulb.cli import options
from flashbulb.cli.output import note, say, say_json
from flashbulb.cli.progress import progress_bar
from flashbulb.config import load_config


@click.command()
@click.argument("manifest", type=Path)
@click.option(
    "--policy",
    metavar="NAME",
    multiple=True,
    help="A policy or a preset, in place of the manifest's. Repeat it for each.",
)
@click.option(
    "--out",
    metavar="FOLDER",
    type=Path,
    default="comparison",
    show_default=True,
    help="Where the tables and the report go.",
)
@options.common_options
def compare(
    manifest: Path,
    policy: tuple[str, ...],
    out: Path,
    store: str | None,
    config: str | None,
    as_json: bool,
) -> None:
    """Run the sessions of MANIFEST under several policies, and score each.

    It writes tables and a report. The store is only read, for consent. If it is stopped, the same
    command goes on from there.
    """
    from flashbulb.study import comparison
    from flashbulb.study.manifest import read_manifest
    from flashbulb.study.results import MEASURES, shown
    from flashbulb.study.trial import AS_RUN, EQUAL

    settings = load_config(config, {"store": store})
    read = read_manifest(manifest, policy, settings)
    with progress_bar("Comparing") as update:
        results = comparison.compare(
            read, settings, out, lambda what, done, total: update(done, total, what)
        )
        update(1, 1, "Compared")
    if as_json:
        say_json(results.summary())
        return
    wanted = [(AS_RUN, "moments"), (EQUAL, "marks"), (EQUAL, "probes")]
    columns = [(storage, measure) for storage, measure in wanted if measure in results.measures]
    lines = [["Policy", *("Stored as it ran" if s == AS_RUN else MEASURES[m] for s, m in columns)]]
    lines += [
        [p, *(shown(results.estimate(p, s, m), m) for s, m in columns)] for p in results.policies
    ]
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
    for line in lines:
        say("   ".join(map(str.ljust, line, widths)).rstrip())
    scored = "Scores are at equal storage. " * (len(columns) > 1)
    note(f"{scored}The report is {out / comparison.REPORT}")
