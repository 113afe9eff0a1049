"""Runs a generated file for real, and compares every answer with the interpreter's."""

from collections.abc import Iterable, Sequence
from importlib import import_module
from pathlib import Path

from treecompile.codegen import language_for, target_for
from treecompile.files import read_whole
from treecompile.interpreter import Value
from treecompile.ir import Tree
from treecompile.verification.additions import probes_for_additions
from treecompile.verification.cases import Probe
from treecompile.verification.probes import probes_for
from treecompile.verification.report import Mismatch, Report, compare
from treecompile.verification.runner import Broken, Runner, ToolchainMissing

__all__ = ["Mismatch", "Report", "ToolchainMissing", "verify"]


def verify(
    tree: Tree,
    path: Path,
    *,
    language: str | None = None,
    rows: Iterable[Sequence[Value]] = (),
    source: str | None = None,
    fresh: bool = False,
) -> Report:
    """Checks every function of the file at `path`, or of `source` as if it were there.

    `rows` are real rows to try besides the probes, as the interpreter's values in feature order.
    A `fresh` source has just been generated, so it is not searched for edits.
    """
    path = Path(path)
    language = language or language_for(path)
    target = target_for(language)
    module = import_module(f"treecompile.verification.runners.{language}")
    try:
        text = read_whole(path).decode("utf-8-sig") if source is None else source
    except UnicodeDecodeError:
        return Report(language, 0, 0, failure=f"{path} is not UTF-8 text.")
    real = [Probe({f: v for f, v in enumerate(row) if v is not None}) for row in rows]
    probes: list[Probe] = []
    name = language
    try:
        runner: Runner = module.RUNNER(tree, text, path)
        name = runner.name
        probes = probes_for(tree, proba=runner.options.proba)
        if not fresh:
            generated = target(tree, runner.options).render()
            probes += probes_for_additions(tree, text, generated, probes)
        mismatches = compare(tree, runner.run(probes + real))
    except Broken as error:
        return Report(name, len(probes), len(real), failure=str(error))
    return Report(name, len(probes), len(real), mismatches)
