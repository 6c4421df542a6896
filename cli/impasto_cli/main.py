"""The `impasto` command. Each subcommand imports what it needs only when it runs."""

import logging
import os
import sys

import typer

from impasto.errors import ImpastoError
from impasto_cli import catalogue, collection, download, evaluate, paint, serve, tag, train
from impasto_cli.output import note

EXTRAS = {"serve": "serve", "service": "serve", "archive": "serve"}

app = typer.Typer(
    help="Keywords to paintings, and paintings to themes and emotions.",
    no_args_is_help=True,
    add_completion=False,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"]},
)
for command in (paint.paint, paint.words, tag.tag, catalogue.index, catalogue.search):
    app.command()(command)
app.add_typer(collection.app, name="collection")
app.add_typer(train.app, name="train")
app.add_typer(evaluate.app, name="evaluate")
for tool in (serve.serve, serve.service, serve.archive, download.download):
    app.command()(tool)


def main() -> None:
    sys.stdout.reconfigure(encoding="utf-8")  # type: ignore[union-attr]
    logging.basicConfig(format="%(message)s")
    logging.getLogger("impasto_training").setLevel(logging.INFO)
    try:
        app(prog_name="impasto")
    except ModuleNotFoundError as error:
        extra = EXTRAS.get(sys.argv[1], "train")
        fail(
            f"this command needs {error.name}: install Impasto with its `{extra}` extra, as in pip install '.[{extra}]'"
        )
    except ImpastoError as error:
        fail(str(error))
    except OSError as error:
        fail(f"{os.fsdecode(error.filename)}: {error.strerror}" if error.filename else str(error))


def fail(message: str) -> None:
    note(f"impasto: {message}")
    sys.exit(1)
