import numpy as np
import pytest

import treecompile
from treecompile.interpreter import interpret


@pytest.mark.parametrize("declared", ["-999", "-999.0"])
def test_a_declared_number_is_missing_however_it_is_written(declared, tmp_path):
    known, fresh = tmp_path / "known.csv", tmp_path / "fresh.csv"
    known.write_text(f"x,y\n1,a\n2,a\n{declared},b\n{declared},b\n")
    tree = treecompile.train(known, missing=[declared], prune="none")
    texts = ["-999", "-999.0", "-999.00", "-9.99e2"]
    fresh.write_text("\n".join(["x", *texts]))
    module = {}
    exec(treecompile.emit(tree), module)
    assert list(treecompile.predict(tree, fresh)) == ["b"] * 4
    assert list(treecompile.predict(tree, np.array([[-999.0], [-998.0]]))) == ["b", "a"]
    for cell in [*texts, -999, -999.0]:
        assert interpret(tree, [cell]) == module["classify_row"]({"x": cell}) == "b"
