import io
import tarfile
import threading
import zipfile
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

import mccf
from mccf.data.datasets import catalogue, fetch
from mccf.data.datasets.public import Download
from mccf.data.reading.files import Upload
from tests.helpers import free_port, real_data, written


def review(author, date, scores):
    return (
        f"<Author>{author}\r\n<Content>private words\r\n<Date>{date}\r\n<Rating>{scores.replace(' ', chr(9))}\t\r\n\r\n"
    )


REVIEWS = (
    review("wanderer", "Jan 5, 2007", "2 2 2 2 2 2 2 2")
    + review("wanderer", "Mar 9, 2008", "5 5 5 5 5 5 5 5")
    + review("A TripAdvisor Member", "Mar 9, 2008", "4 4 4 4 4 4 4 4")
    + review("rover", "Mar 9, 2008", "3 3 -1 3 3 3 3 1")
    + review("rambler", "Mar 9, 2008", "0 3 3 3 3 3 3 3")
)
HOTEL = "<Avg. Price>$1,080\r\n<URL>http://example.org/ShowUserReviews-g1-d12-r3-Sea_View-Port_Town.html\r\n"


def zipped(files):
    with zipfile.ZipFile(archive := io.BytesIO(), "w") as writer:
        for name, text in files.items():
            writer.writestr(name, text)
    return archive.getvalue()


@pytest.fixture
def server(monkeypatch):
    files = {
        "/LARA": zipped({"LARA/Data/Texts/hotel_12_parsed.txt": REVIEWS, "../../escaped.txt": "x"}),
        "/HotelReviews": zipped({"r/reviews/hotel_12.dat": HOTEL}),
        "/multi_criteria_recommender_system": b"1\t6\t6\t8\t12\t8\t2\t1\n2\t13\t1\t9\t9\t13\t5\t1\n",
        "/RecData": b"uid,ItemID,Rating,Food\n1,2,5,4\n",
        "/PEBG": b"[2]\n[7, 7]\n[30, 31]\n[1, 0]\n[1]\n[8]\n[30]\n[1]\n",
    }
    promised = {}

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            if self.path not in files:
                return self.send_error(404)
            self.send_response(200)
            self.send_header("Content-Length", promised.get(self.path, len(files[self.path])))
            self.end_headers()
            self.wfile.write(files[self.path])

    with HTTPServer(("127.0.0.1", 0), Handler) as http:
        threading.Thread(target=http.serve_forever, args=(0.01,), daemon=True).start()
        address = f"http://127.0.0.1:{http.server_port}"
        monkeypatch.setattr(Download, "url", property(lambda self: f"{address}/{self.repository.split('/')[1]}"))
        yield files, promised
        http.shutdown()


def test_tripadvisor_is_imported_without_names_or_text(server, cache):
    progress = []
    folder = fetch.get("tripadvisor", on_bytes=lambda *step: progress.append(step))
    ratings = mccf.read_ratings("tripadvisor")
    assert ratings.overall.tolist() == [5] and progress[-1][1] == progress[-1][2]
    assert ratings.item_info.loc["12"].tolist() == ["Sea View", "Port Town", 1080]
    assert {path for path in cache.parent.rglob("*.*") if cache in path.parents or "escaped" in path.name} == {
        cache / ".gitignore",
        folder / "ratings.csv",
        folder / "items.csv",
    }
    text = (fetch.get("tripadvisor-all") / "ratings.csv").read_text()
    assert "wanderer" not in text and "private" not in text
    everything = mccf.read_ratings("tripadvisor-all")
    assert (len(everything), everything.about.anonymous, everything.about.set_aside) == (4, 1, {"no overall rating": 1})


def test_the_other_sources(server):
    for name in ("yahoo-movies", "opentable", "ednet"):
        fetch.get(name)
    films = mccf.read_ratings("yahoo-movies")
    assert films.to_frame().iloc[0].tolist() == ["1", "2", 8, 6, 6, 8, 12] and films.about.item_noun == "film"
    assert mccf.read_ratings("opentable").criteria == ["Food"]
    assert catalogue.entries(events=True)["ednet"].path.read_text().split()[1:] == [
        "0,0,30,7,1",
        "1,0,31,7,0",
        "2,1,30,8,1",
    ]


@pytest.mark.parametrize(
    ("fault", "words"), [("cut", "by hand"), ("absent", "404"), ("damaged", "damaged"), ("offline", "--from")]
)
def test_a_broken_download_leaves_nothing(server, cache, monkeypatch, fault, words):
    files, promised = server
    if fault == "cut":
        promised["/HotelReviews"] = 10**6
    elif fault == "absent":
        del files["/HotelReviews"]
    elif fault == "damaged":
        files["/LARA"] = files["/LARA"][:-40]
    else:
        monkeypatch.setattr(Download, "url", f"http://127.0.0.1:{free_port()}/")
    with pytest.raises(mccf.MccfError, match=words):
        fetch.get("tripadvisor")
    assert not list((cache / "datasets").iterdir())


def test_a_tar_archive_that_the_user_has(tmp_path):
    with tarfile.open(tmp_path / "own.tgz", "w:gz") as tar:
        tar.add(written(tmp_path, REVIEWS, "r.txt"), "../up/hotel_12_parsed.txt")
    fetch.get("tripadvisor-all", [tmp_path / "own.tgz"])
    assert len(mccf.read_ratings("tripadvisor-all")) == 4


def test_the_raw_sample():
    sample = real_data("tripadvisor-raw-sample")
    everything, complete = (fetch.get(name, [sample]) for name in ("tripadvisor-all", "tripadvisor"))
    assert len((everything / "ratings.csv").read_text().splitlines()) - 1 == 179
    ratings = mccf.read_ratings(complete / "ratings.csv")
    assert len(ratings) == 84 and mccf.read_ratings("tripadvisor-all").item_info["name"].notna().sum() == 5


def test_an_upload_is_kept_under_a_name_of_our_own(cache):
    ratings = mccf.read_ratings(Upload("../../=x.csv", b"user,item,overall\na,b,4\n"))
    name = catalogue.keep(ratings)
    assert catalogue.entries()[name].path.parent.parent == cache / "datasets"
    assert mccf.read_ratings(name).digest == ratings.digest and mccf.read_ratings(name).about.name == "../../=x.csv"
