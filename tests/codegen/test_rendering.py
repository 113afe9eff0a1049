import shutil
import tempfile

from treecompile.codegen.rendering import environment

fresh_environment = environment.__wrapped__


def test_a_template_is_compiled_once(tmp_path, monkeypatch):
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    fresh_environment().get_template("braces.jinja")
    later = fresh_environment()
    later.compile = None
    assert later.get_template("braces.jinja").module.body([]) == ""


def test_it_needs_no_temporary_folder(tmp_path, monkeypatch):
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    before = fresh_environment()
    shutil.rmtree(tmp_path)
    for each in (before, fresh_environment()):
        assert each.get_template("braces.jinja").module.body([]) == ""
