"""A slice of `benchmarks.stress`: from a generated table, through training, to every language."""

import pytest

from benchmarks.stress import TARGETS, trial
from treecompile.verification import ToolchainMissing


@pytest.mark.parametrize("seed", range(24))
def test_everything_agrees_with_the_interpreter(seed):
    # The other toolchains are slow to start.
    targets = TARGETS if seed < 4 else ("python", "sqlite")
    try:
        _, faults = trial(seed, 300, targets)
    except ToolchainMissing as missing:
        pytest.skip(str(missing))
    assert faults == dict.fromkeys(("predict", *targets))
