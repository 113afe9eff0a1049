"""`treecompile verify`."""

from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

from treecompile import api
from treecompile.cli.options import FileFlags, Language, Model
from treecompile.cli.paths import check_paths, open_model
from treecompile.cli.terminal import Progress
from treecompile.views.words import printable

DIFFERENT = 1


def verify(
    model: Model,
    file: Annotated[Path, Argument(metavar="FILE", help="The generated code.")],
    flags: FileFlags,
    data: Annotated[str | None, Option(metavar="TABLE", help="Also try these real rows.")] = None,
    language: Language = None,
) -> None:
    """Run a generated file and compare its answers with the model's. Exits 1 if they differ.

    \b
    Examples:
      treecompile verify loans.json loans.py
      treecompile verify loans.json loans.sql --data loans.csv
    """
    check_paths([], [model, data])
    tree = open_model(model)
    with Progress("Verifying the code"):
        report = api.verify(tree, file, data=data, language=language, **flags.keywords())
    print(*map(printable, str(report).split("\n")), sep="\n")
    if not report.ok:
        raise typer.Exit(DIFFERENT)
