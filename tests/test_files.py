import errno
import os
import stat
import sys

import pytest

from treecompile import TreecompileError
from treecompile.files import write_whole

posix = pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX owners and links")


@pytest.fixture
def old(tmp_path):
    path = tmp_path / "rule.py"
    path.write_bytes(b"old")
    return path


def failing(code):
    def fail(*_, **__):
        raise OSError(code, os.strerror(code))

    return fail


@posix
def test_a_replaced_file_keeps_its_link_mode_and_owner(old):
    owner = (1234, 5678) if os.geteuid() == 0 else (old.stat().st_uid, old.stat().st_gid)
    os.chown(old, *owner)
    old.chmod(0o640)
    link = old.with_name("link.py")
    link.symlink_to(old)
    write_whole(link, b"new")
    found = old.stat()
    assert (link.is_symlink(), old.read_bytes()) == (True, b"new")
    assert (stat.S_IMODE(found.st_mode), found.st_uid, found.st_gid) == (0o640, *owner)


def test_a_disk_without_modes_is_still_written(old, monkeypatch):
    monkeypatch.setattr(os, "chmod", failing(errno.EPERM))
    write_whole(old, b"new")
    assert old.read_bytes() == b"new"


def test_bytes_that_do_not_reach_the_disk_replace_nothing(old, monkeypatch):
    monkeypatch.setattr(os, "fsync", failing(errno.ENOSPC))
    with pytest.raises(TreecompileError, match=r"Cannot write .*rule\.py"):
        write_whole(old, b"new")
    assert [path.read_bytes() for path in old.parent.iterdir()] == [b"old"]
