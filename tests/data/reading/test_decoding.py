"""Text in any encoding."""

import chardetng_py
import pytest

import mccf
from mccf.data.reading import decoding, files
from tests.data.reading.conftest import CASES
from tests.helpers import written

NAMES = {
    "utf-8": "Harbour Inn™",
    "utf-8-sig": "Menu €20",
    "utf-16": "Hotel Łódź",
    "cp1252": "Château d’Œx",
    "cp1250": "Gospoda Żółta Łódź",
    "cp1251": "Гостиница Москва",
    "cp874": "โรงแรมริมแม่น้ำ",
    "gbk": "北京饭店欢迎您",
    "shift_jis": "さくらホテル東京",
    "cp949": "서울 호텔입니다",
}
NEVER_GUESSED = {"utf-16-be": "Łódź", "utf-32": "Łódź", "mac_roman": "Château", "iso2022_jp": "さくら"}


def rows(names):
    return "user,item,overall\n" + "".join(f"u{number},{name},4\n" for number, name in enumerate(names))


@pytest.mark.parametrize("encoding", NAMES)
def test_the_encoding_is_found(read_cells, encoding):
    cells = read_cells(rows([NAMES[encoding]] * 90).encode(encoding))
    assert list(cells) == ["user", "item", "overall"]
    assert cells["item"].tolist() == [NAMES[encoding]] * 90


@pytest.mark.parametrize(("encoding", "name"), (NAMES | NEVER_GUESSED).items())
def test_any_of_pythons_encodings_can_be_given(read_cells, encoding, name):
    assert read_cells(rows([name] * 90).encode(encoding), encoding=encoding)["item"].tolist() == [name] * 90


@pytest.mark.parametrize("encoding", ["utf-8", "cp1252", "cp1251"])
def test_the_first_accent_may_come_late(read_cells, monkeypatch, encoding):
    monkeypatch.setattr(files, "_BLOCK_BYTES", 500)
    names = ["Ox"] * 300 + [NAMES[encoding]]
    assert read_cells(rows(names).rstrip().encode(encoding))["item"].tolist() == names


def test_the_guess_sees_a_bounded_sample_and_a_bad_byte_past_it_is_named(read_cells, monkeypatch):
    samples = []
    detect = chardetng_py.detect
    monkeypatch.setattr(decoding, "_SAMPLE_BYTES", 100)
    monkeypatch.setattr(chardetng_py, "detect", lambda sample, **how: samples.append(sample) or detect(sample, **how))
    with pytest.raises(mccf.MccfError, match=r"line 202.*utf-8.*`encoding=`"):
        read_cells(rows(["Café", "Ox"] * 100).encode() + "u,Café,4\n".encode("cp1252"))
    (sample,) = samples
    assert len(sample) < 120
    assert b"Ox" not in sample


@pytest.mark.parametrize("encoding", ["klingon", "zip", "rot13", "utf\0", 8])
def test_an_unknown_encoding_is_named(read_cells, encoding):
    with pytest.raises(mccf.MccfError, match="not a text encoding"):
        read_cells(rows(["Ox"] * 90), encoding=encoding)


def test_only_a_guess_is_pointed_out(tmp_path):
    def notes(saved_as, **options):
        return mccf.read_ratings(written(tmp_path, rows([NAMES["cp1251"]]), encoding=saved_as), **options).about.notes

    assert "windows-1251" in notes("cp1251")[0]
    assert notes("utf-8") == notes("utf-16") == notes("cp1251", encoding="cp1251") == []


def test_the_case_files():
    files = CASES / "files"
    assert {"Harbour Inn™", "Menu €20"} <= set(mccf.read_ratings(files / "trademark.csv").item_ids)
    assert "Hotel Łódź" in mccf.read_ratings(files / "polish-excel.csv").item_ids
