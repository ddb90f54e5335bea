import pandas as pd
import pytest

from mccf.data.reading import blocks
from mccf.data.reading.options import ReadOptions
from mccf.data.reading.sheets import open_table
from tests.helpers import written


@pytest.fixture(params=["whole", "blocks"])
def read_cells(request, tmp_path, monkeypatch):
    """A file's cells as a frame of text, by each of the two ways in which files are read."""
    monkeypatch.setattr(blocks, "BLOCK_BYTES", 500)

    def read(content, **options):
        path = written(tmp_path, content)
        if request.param == "whole":
            tables = [open_table(path, ReadOptions(**options))]
        else:
            tables = [table for table, _ in blocks.read_blocks(path, ReadOptions(**options))]
        return pd.concat([table.preview(len(table)) for table in tables], ignore_index=True)

    return read
