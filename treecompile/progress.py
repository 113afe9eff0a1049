"""How long work tells its caller what stage it is at."""

from collections.abc import Callable

Progress = Callable[[str], None]


def silent(_: str) -> None:
    pass
