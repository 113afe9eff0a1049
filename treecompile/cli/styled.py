"""Rich's text and tables on standard output."""

import sys

from rich.console import Console, RenderableType
from rich.segment import Segment, Segments
from rich.text import Text

# Our own symbols, for a terminal that is not set to Unicode.
_ASCII = str.maketrans("├└│─→…█·", "|`|->~#.")
_ANY_WIDTH = 10_000


def print_styled(result: RenderableType) -> None:
    """A table fits the terminal. Text is left for the terminal to wrap."""
    console = Console(width=None if sys.stdout.isatty() else _ANY_WIDTH)
    pieces = result.render(console, "\n") if isinstance(result, Text) else console.render(result)
    if console.options.ascii_only:
        pieces = (Segment(text.translate(_ASCII), style) for text, style, _ in pieces)
    if sys.stdout.isatty():
        console.print(Segments(pieces), crop=False)
    else:
        lines = "".join(piece.text for piece in pieces).splitlines()
        print(*map(str.rstrip, lines), sep="\n")
