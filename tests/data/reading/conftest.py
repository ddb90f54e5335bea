import pandas as pd
import pytest

from mccf.data.reading import blocks, files
from mccf.data.reading.options import ReadOptions
from mccf.data.reading.sheets import open_table
from tests.helpers import ROOT, written

CASES = ROOT / "tests" / "cases"


@pytest.fixture(params=["whole", "joined", "blocks"])
def read_cells(request, tmp_path, monkeypatch):
    """A file's cells as a frame of text, by each of the three ways in which files are read."""
    monkeypatch.setattr(blocks, "BLOCK_BYTES", 500)
    if request.param == "joined":
        monkeypatch.setattr(files, "_BLOCK_BYTES", 500)

    def read(content, **options):
        path = written(tmp_path, content)
        if request.param != "blocks":
            tables = [open_table(path, ReadOptions(**options))]
        else:
            tables = [table for table, _ in blocks.read_blocks(path, ReadOptions(**options))]
        return pd.concat([table.preview(len(table)) for table in tables], ignore_index=True)

    return read
