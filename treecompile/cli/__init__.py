"""The command line: Typer commands and terminal output."""

from treecompile.cli.app import main

__all__ = ["main"]
