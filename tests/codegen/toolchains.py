"""Emits and runs a tree in any language, skipping where the toolchain is absent."""

import shutil
import subprocess
from pathlib import Path

import pytest

from treecompile.codegen import emit
from treecompile.verification import ToolchainMissing, verify

DIALECTS = ("sqlite", "duckdb", "postgres", "spark")
TARGETS = ("python", "javascript", "c", "java", *DIALECTS)
every_target = pytest.mark.parametrize("target", TARGETS)


def language_of(target):
    return "sql" if target in DIALECTS else target


def source_for(tree, target, **options):
    return emit(
        tree, language_of(target), dialect=target if target in DIALECTS else None, **options
    )


def report_on(tree, target, source, rows=()):
    try:
        return verify(tree, Path("model"), language=language_of(target), source=source, rows=rows)
    except ToolchainMissing as missing:
        pytest.skip(str(missing))


def check(tree, target, rows=(), *, extras=False):
    """With `extras`, the file has every function that its language offers."""
    source = source_for(tree, target, proba=extras, explain=extras and target == "python")
    report = report_on(tree, target, source, rows)
    assert report.ok, str(report)
    return source


def run(program, *arguments, folder, feed=None):
    """What a program prints. It must succeed."""
    if (found := shutil.which(program)) is None:
        pytest.skip(f"{program} is not installed")
    done = subprocess.run(
        [found, *map(str, arguments)], cwd=folder, input=feed, capture_output=True, encoding="utf-8"
    )
    assert done.returncode == 0, (done.stdout + done.stderr)[:3000]
    return done.stdout


def write(folder, name, source):
    (folder / name).write_bytes(source.encode())
    return name


def load(tree, **options):
    """The names that a generated Python module defines."""
    module = {}
    exec(emit(tree, **options), module)
    return module
