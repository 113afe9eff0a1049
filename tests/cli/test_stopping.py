import signal
import subprocess
import sys
from pathlib import Path

import pytest

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX signals")

WRITER = """
import hashlib, pathlib, signal, time
from treecompile.cli.stopping import stopping_on_signals
from treecompile.files import replacing

signal.signal(signal.SIGINT, signal.default_int_handler)
signal.signal(signal.SIGHUP, signal.SIG_IGN)
with stopping_on_signals(), replacing(pathlib.Path("loans.csv")) as scratch:
    scratch.write_text("half")
    print(flush=True)
    {}
"""
# Like a kernel, this lets other threads run but never looks for signals.
NATIVE_LOOP = "hashlib.pbkdf2_hmac('sha256', b'', b'', 10**9)"


def stop(work, number):
    command = [sys.executable, "-c", WRITER.format(work)]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        try:
            process.stdout.readline()
            with pytest.raises(subprocess.TimeoutExpired):
                process.wait(0.1)
            process.send_signal(number)
            assert process.communicate(timeout=30)[1] == b""
        finally:
            process.kill()
    return process.returncode


@pytest.mark.parametrize("work", ["time.sleep(600)", NATIVE_LOOP])
@pytest.mark.parametrize(("number", "code"), [(signal.SIGINT, 130), (signal.SIGTERM, 143)])
def test_a_signal_ends_any_work_and_keeps_the_old_file(work, number, code):
    before = Path("loans.csv").read_bytes()
    assert stop(work, number) == code
    assert {path.name: path.read_bytes() for path in Path().iterdir()} == {"loans.csv": before}


def test_an_ignored_signal_stays_ignored():
    assert stop("time.sleep(2)", signal.SIGHUP) == 0
    assert Path("loans.csv").read_text() == "half"
