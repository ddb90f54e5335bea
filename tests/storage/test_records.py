"""A record comes back as it was written, and one that doesn't fit its dataclass is damaged."""

import math
from dataclasses import asdict, dataclass, field
from typing import Any

import pytest

from mccf.storage.files import DamagedFile
from mccf.storage.records import read_record, write_json


@dataclass(frozen=True)
class Part:
    size: int = 1


@dataclass(frozen=True)
class Record:
    part: Part
    rates: list[float] | None = None
    extra: dict[str, Any] = field(default_factory=dict)


def test_a_record_comes_back_whole(tmp_path):
    record = Record(Part(3), [1, 2.5], {"loss": math.inf, "seed": 2**70})
    write_json(tmp_path / "record.json", asdict(record))
    assert read_record(tmp_path / "record.json", Record) == record
    assert read_record(tmp_path / "absent.json", Record) is None


@pytest.mark.parametrize(
    "content",
    [
        {},
        {"part": {"size": True}},
        {"part": {"size": "3"}},
        {"part": {"siez": 3}},
        {"part": {}, "more": 1},
        {"part": {}, "rates": ["1"]},
        {"part": {}, "rates": [10**400]},
    ],
)
def test_a_missing_mistyped_or_unknown_field_is_damage(tmp_path, content):
    write_json(tmp_path / "record.json", content)
    with pytest.raises(DamagedFile, match="is damaged"):
        read_record(tmp_path / "record.json", Record)
