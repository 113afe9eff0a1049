"""The kernel cache."""

import os
import subprocess
import sys

SCRIPT = """
import numpy as np
from treecompile.jit import kernel

@kernel
def first(cells):
    return cells[0]

print(first(np.array([1.5])), first(np.array([2], np.int8)))
"""


def test_cached_code_for_another_signature_is_never_run(tmp_path):
    script, cache = tmp_path / "kernels.py", tmp_path / "cache"
    script.write_text(SCRIPT)

    def run():
        environment = os.environ | {"NUMBA_CACHE_DIR": str(cache)}
        return subprocess.check_output([sys.executable, script], env=environment).split()

    assert run() == [b"1.5", b"2"]
    one, other = cache.rglob("*.nbc")
    contents = one.read_bytes()
    one.write_bytes(other.read_bytes())
    other.write_bytes(contents)
    assert run() == [b"1.5", b"2"]
