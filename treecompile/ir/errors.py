"""The one exception that bad input raises."""


class TreecompileError(ValueError):
    """Bad input or usage. The message names the cause and the way out."""
