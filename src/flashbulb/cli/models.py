"""`flashbulb models`: fetch the models ahead of time."""

import click

from flashbulb.cli import options
from flashbulb.cli.output import note, say, say_json
from flashbulb.config import load_config
from flashbulb.errors import ModelError
from flashbulb.models import cache
from flashbulb.models.catalogue import BUILT_IN, SMOLVLM


@click.command()
@click.option("--list", "only_list", is_flag=True, help="Say what is present, and fetch nothing.")
@click.option("--no-captions", is_flag=True, help="Do not fetch the captioner.")
@options.common_options
def models(
    only_list: bool, no_captions: bool, store: str | None, config: str | None, as_json: bool
) -> None:
    """Download and check the models that the settings need, and say what is present."""
    captioner = load_config(config).models.captioner
    captions = captioner == SMOLVLM.name and not no_captions
    failure = None
    try:
        for model in BUILT_IN.values():
            if not only_list and (captions or model is not SMOLVLM):
                cache.prepare(model)
    except ModelError as error:
        failure = error
    report = [
        {
            "name": model.name,
            "state": cache.state(model),
            "job": model.job,
            "repo": model.tokenizer.repo,
            "download_mb": round(cache.download_size(model) / 1e6),
            "licence": model.licence,
        }
        for model in BUILT_IN.values()
    ]
    if as_json:
        say_json(report)
    else:
        for row in report:
            say("{name:8} {state:10} {job:17} {download_mb:4} MB  {repo} ({licence})".format(**row))
        note(f"Built graphs are in {cache.graphs_folder()}.")
    if failure:
        raise failure
