"""`treecompile show`."""

import sys
from pathlib import Path
from typing import Annotated

from typer import Option

from treecompile.cli.options import Label, Source, TrainingFlags
from treecompile.cli.paths import check_paths, open_source, or_standard_output
from treecompile.cli.sources import refuse_training, tree_from, working
from treecompile.cli.summary import line, summarize
from treecompile.cli.terminal import tell
from treecompile.files import write_whole
from treecompile.ir import Tree, TreecompileError
from treecompile.wiring import open_trainer

_SUFFIXES = (".svg", ".dot", ".html", ".txt")


def show(
    source: Source,
    flags: TrainingFlags,
    output: Annotated[
        Path | None,
        Option("--output", "-o", metavar="FILE", help="A .svg, .dot, .html or .txt file."),
    ] = None,
    label: Label = None,
    rules: Annotated[bool, Option("--rules", help="List one rule for each leaf.")] = False,
    depth: Annotated[
        int | None, Option(metavar="N", min=0, help="Show only the first N levels.")
    ] = None,
) -> None:
    """Show a tree as text, rules, a picture or a report.

    \b
    Examples:
      treecompile show loans.json --rules
      treecompile show loans.json --depth 3 -o loans.svg
      treecompile show loans.csv --label approved -o report.html
    """
    output = or_standard_output(output)
    suffix = output.suffix.lower() if output else ".txt"
    if suffix not in _SUFFIXES:
        raise TreecompileError(
            f"Cannot draw {output}: its name must end in {', '.join(_SUFFIXES)}."
        )
    if rules and suffix != ".txt":
        raise TreecompileError("--rules is for text. The .html report lists the rules too.")
    if depth is not None and (rules or suffix == ".html"):
        raise TreecompileError("--depth is for the tree as text or as a picture.")
    check_paths([output], [source])

    if suffix == ".html":
        content = _report(source, label, flags)
    elif suffix == ".txt":
        from treecompile.views.rules import rules_text
        from treecompile.views.text import tree_text

        tree, _ = tree_from(source, label, flags)
        text = rules_text(tree) if rules else tree_text(tree, depth)
        content = text.plain + "\n"
    else:
        from treecompile.views.dot import tree_dot
        from treecompile.views.svg import tree_svg

        draw = tree_svg if suffix == ".svg" else tree_dot
        content = draw(tree_from(source, label, flags)[0], depth)

    if output:
        write_whole(output, content.encode())
        tell(line("Wrote", str(output)))
    elif sys.stdout.isatty():
        from rich.console import Console

        Console().print(text, soft_wrap=True)
    else:
        sys.stdout.write(content)


def _report(source: str, label: str | None, flags: TrainingFlags) -> str:
    from treecompile.views.report import report_html

    opened = open_source(source)
    if isinstance(opened, Tree):
        refuse_training(source, flags, label)
        return report_html(opened)
    with working("Reading the table") as progress:
        from treecompile.evaluation.evaluator import evaluate_by_folds
        from treecompile.evaluation.summary import train_and_measure

        with open_trainer(opened, label, None, flags.keywords()) as trainer:
            outcome, scores = train_and_measure(trainer, progress), None
            if outcome.accuracy is not None:
                scores = evaluate_by_folds(trainer, outcome.tree, None, True, progress)
    tell(*summarize(outcome))
    return report_html(outcome.tree, scores)
