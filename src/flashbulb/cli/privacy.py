"""`flashbulb forget`, `consent`, `condition`, `pause`, `resume`, `pin` and `prune`."""

import sys
from functools import partial
from typing import Any, get_args

import click

from flashbulb.cli import options
from flashbulb.cli.lines import scene_line
from flashbulb.cli.output import note, say, say_json
from flashbulb.memory import SelectiveMemory
from flashbulb.privacy.terms import CONDITIONS
from flashbulb.records import Consent, Receipt, Terms, withheld
from flashbulb.text import counted

_LISTED = 10


@click.command()
@click.argument("person")
@click.option(
    "--scene", "ids", metavar="ID", multiple=True, help="Only this scene. Repeat for more."
)
@options.period_options
@click.option("--yes", is_flag=True, help="Do not ask first.")
@click.option("--dry-run", is_flag=True, help="Only show what would go.")
@options.common_options
def forget(
    person: str,
    ids: tuple[str, ...],
    since: str | None,
    until: str | None,
    yes: bool,
    dry_run: bool,
    as_json: bool,
    **settings: Any,
) -> None:
    """Erase PERSON, or some of their scenes. It cannot be undone."""
    with SelectiveMemory(captions=False, **settings) as memory:
        period = options.period(since, until, memory.config.zone)
        erase = partial(memory.forget_person, person)
        if ids or any(period.values()):
            erase = partial(memory.forget_scenes, person, ids or None, **period)
        for end, at in period.items():
            if at:  # with its offset, since a time that names no zone is read in the configured one
                note(
                    f"{end.title()} {at.astimezone(memory.config.zone).isoformat(' ', 'seconds')}."
                )
        if not (yes or dry_run):
            for line in _lines(erase(dry_run=True), memory):
                note(line)
            sys.stderr.write("Erase this for good? [y/N] ")
            sys.stderr.flush()
            if sys.stdin.readline().strip().casefold() not in ("y", "yes"):
                raise click.ClickException("Nothing was erased. Answer y, or add --yes.")
        receipt = erase(dry_run=dry_run)
        if as_json:
            say_json(receipt)
        else:
            for line in _lines(receipt, memory):
                say(line)


def _lines(receipt: Receipt, memory: SelectiveMemory) -> list[str]:
    amounts = {
        "scene": len(receipt.scene_ids),
        "enrolled face": receipt.faces,
        "logged decision": receipt.decisions,
        "expression sample": receipt.expressions,
        "logged question": receipt.recalls,
        "visit": receipt.visits,
        "file": receipt.other_files,
    }
    parts = [counted(n, noun) for noun, n in amounts.items() if n or noun == "scene"]
    parts[-1] += " of other programs" if receipt.other_files else ""
    parts += ["what souls hold of it"] if receipt.conversation else []
    whose = f"{'all ' if receipt.whole_person else ''}of {receipt.person}"
    lines = [f"{'This would erase' if receipt.dry_run else 'Erased'}, {whose}: {', '.join(parts)}."]
    if receipt.dry_run:
        scenes = [s for s in memory.scenes(receipt.person) if s.id in set(receipt.scene_ids)]
        if memory.terms(receipt.person).withdrawn:
            scenes = [*map(withheld, scenes)]
        lines += [f"  {scene_line(scene, memory.config.zone)}" for scene in scenes[:_LISTED]]
        return lines + ([f"  and {len(scenes) - _LISTED} more"] if scenes[_LISTED:] else [])
    if receipt.whole_person:
        lines.append("They stay out until they are enrolled or given consent again.")
    return [*lines, "Out of reach:", *(f"  {place}" for place in receipt.unreached)]


@click.command()
@click.argument("person")
@click.argument("state", required=False, type=click.Choice(get_args(Consent), case_sensitive=False))
@options.common_options
def consent(person: str, state: Consent | None, as_json: bool, **settings: Any) -> None:
    """Show or set the consent of PERSON.

    `paused` stops storing. `withdrawn` stops recall and recognition too. Neither erases.
    """
    with SelectiveMemory(captions=False, **settings) as memory:
        terms = memory.set_consent(person, state) if state else _terms_of(memory, person)
    _say_terms(person, terms, as_json)
    if state == "withdrawn" and not terms.erased:
        note("What is stored of them stays, until you run `flashbulb forget`.")


@click.command()
@click.argument("person")
@click.argument("name", required=False, type=click.Choice(CONDITIONS, False))
@click.option("--clear", is_flag=True, help="Take them out of any condition.")
@options.common_options
def condition(person: str, name: str | None, clear: bool, as_json: bool, **settings: Any) -> None:
    """Show or set the study condition of PERSON: a policy of their own, or memory off."""
    if name and clear:
        raise click.UsageError("Name a condition, or give --clear, and not both.")
    with SelectiveMemory(captions=False, **settings) as memory:
        if name or clear:
            memory.set_condition(person, name)
        _say_terms(person, _terms_of(memory, person), as_json)


def _terms_of(memory: SelectiveMemory, person: str) -> Terms:
    if not (terms := memory.terms(person)).erased:
        memory.profile(person)  # which refuses an id that is nobody's
    return terms


def _say_terms(person: str, terms: Terms, as_json: bool) -> None:
    if as_json:
        say_json({"person": person} | {k: v for k, v in vars(terms).items() if k != "mark"})
    elif terms.erased:
        say(f"{person}: erased")
    else:
        study = f", condition {terms.condition}" if terms.condition else ""
        say(f"{person}: consent {terms.consent or 'not recorded'}{study}")


@click.command()
@options.store_option
@options.config_option
def pause(**settings: Any) -> None:
    """Stop every process on the store from storing anyone, until `resume`."""
    with SelectiveMemory(captions=False, **settings) as memory:
        memory.pause()
        if not memory.people():
            note("Warning: nobody is in this store. Is it the one that you meant? See --store.")
    note("Paused. Nothing is stored until `flashbulb resume`.")


@click.command()
@options.store_option
@options.config_option
def resume(**settings: Any) -> None:
    """End a `pause`."""
    with SelectiveMemory(captions=False, **settings) as memory:
        memory.resume()
    note("Storing again.")


@click.command()
@click.argument("person")
@click.argument("scene")
@click.option("--remove", is_flag=True, help="Take the pin out.")
@options.store_option
@options.config_option
def pin(person: str, scene: str, remove: bool, **settings: Any) -> None:
    """Keep one SCENE of PERSON from retention."""
    with SelectiveMemory(captions=False, **settings) as memory:
        memory.pin(person, scene, pinned=not remove)
    note("Unpinned." if remove else "Pinned.")


@click.command()
@click.argument("person", required=False)
@click.option("--dry-run", is_flag=True, help="Only show what would go.")
@options.common_options
def prune(person: str | None, dry_run: bool, as_json: bool, **settings: Any) -> None:
    """Apply the retention settings, to PERSON or to everyone."""
    with SelectiveMemory(captions=False, **settings) as memory:
        dropped, limits = memory.prune(person, dry_run=dry_run), memory.config.retention
    if as_json:
        say_json(dropped)
    for one in () if as_json else dropped:
        say(f"{one.scene.person}  {one.scene.id}  {one.reason}")
    if limits.max_age_days is None and limits.max_scenes is None:
        note("Retention is off. Set retention.max_age_days or retention.max_scenes.")
    else:
        note(f"{counted(len(dropped), 'scene')} {'would be ' if dry_run else ''}dropped.")
