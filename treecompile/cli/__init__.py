"""The command line: Typer commands and terminal output."""

from treecompile.cli.stopping import stopping_on_signals


def main() -> None:
    with stopping_on_signals():
        from treecompile.cli import app

        app.main()


# CPython maps and unmaps a chunk of its stack on each call across a chunk's end, which nested
# imports do thousands of times. One large frame makes it take a chunk with room for them all.
main.__code__ = main.__code__.replace(co_stacksize=20_000)
