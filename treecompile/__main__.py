"""`python -m treecompile`."""

from treecompile.cli import main

main()
