"""No module of mccf imports itself in a circle, even through an import inside a function or for type checking."""

from graphlib import CycleError, TopologicalSorter

import grimp
import pytest


def test_there_is_no_import_cycle():
    graph = grimp.build_graph("mccf", cache_dir=None)
    imports = {module: graph.find_modules_directly_imported_by(module) for module in graph.modules}
    assert "mccf.models.newcomers" in imports["mccf.models.base"]  # which is imported inside a function
    try:
        TopologicalSorter(imports).prepare()
    except CycleError as error:
        pytest.fail(f"These modules import each other: {' <- '.join(error.args[1])}")
