import tarfile
from types import SimpleNamespace

import pytest
from click.testing import CliRunner
from streamlit.testing.v1 import AppTest

import mccf
from mccf.cli.main import cli
from mccf.data.datasets import background, catalogue, download, fetch, public
from mccf.data.datasets.public import PUBLIC
from mccf.data.reading.files import Upload
from tests.github import HOTELS, LARA, REVIEWS, SIGN_IN, github, review
from tests.helpers import free_port, real_data, until, written


@pytest.fixture
def server():
    with github() as site:
        yield site


def test_tripadvisor_is_imported_without_names_or_text(server, cache):
    progress = []
    folder = fetch.get("tripadvisor", on_bytes=lambda *step: progress.append(step))
    ratings = mccf.read_ratings("tripadvisor")
    assert ratings.overall.tolist() == [5] and progress[-1][1] == len(server.files[HOTELS])
    assert ratings.item_info.loc["12"].tolist() == ["Sea View", "Port Town", 1080]
    found = {path for path in cache.parent.rglob("*.*") if cache in path.parents or "escaped" in path.name}
    assert {path for path in found if path.suffix != ".lock"} == {
        cache / ".gitignore",
        folder / "ratings.csv",
        folder / "items.csv",
    }
    text = (fetch.get("tripadvisor-all") / "ratings.csv").read_text()
    assert "wanderer" not in text and "private" not in text
    everything = mccf.read_ratings("tripadvisor-all")
    assert (len(everything), everything.about.anonymous, everything.about.set_aside) == (4, 1, {"no overall rating": 1})


def get(*words):
    return CliRunner().invoke(cli, ["data", "get", *map(str, words)])


@pytest.mark.parametrize("name", ["tripadvisor", "tripadvisor-all"])
def test_text_is_added_on_request_and_then_stays(server, name):
    get(name)
    before = mccf.read_ratings(name)
    assert before.texts.empty
    for flags in (["--text"], []):
        assert get(name, *flags).exit_code == 0
        after = mccf.read_ratings(name)
        assert after.texts["review"].tolist() == ["private words"] * len(before)
        assert after.digest == before.digest and after.item_info.equals(before.item_info)
        assert f"{name}-earlier" not in catalogue.entries()
    assert "wanderer" not in catalogue.find(name).path.read_text()


def test_each_text_stays_with_its_review(tmp_path):
    texts = ['=1+1, "so" <Date>late', "", "Schön\rund\0ruhig"]
    reviews = [review(f"a{n}", "Jan 5, 2007", f"{n} " * 8).replace("private words", t) for n, t in enumerate(texts, 1)]
    reviews.append(review("silent", "Jan 5, 2007", "4 " * 8).replace("<Content>private words\r\n", ""))
    get("tripadvisor", "--text", "--from", written(tmp_path, "".join(reviews).encode(), "hotel_1_parsed.txt"))
    ratings = mccf.read_ratings("tripadvisor")
    found = dict(zip(ratings.overall, ratings.texts["review"], strict=True))
    assert found == {1: texts[0], 2: "", 3: "Schön und ruhig", 4: ""}


def test_asking_for_text_loses_nothing_that_was_here(server):
    path = fetch.get("tripadvisor") / "ratings.csv"
    whole = dict(server.files)
    del server.files[LARA]
    with pytest.raises(mccf.MccfError, match="get tripadvisor --text --from"):
        fetch.get("tripadvisor", text=True)
    server.files = {LARA: whole[LARA]}
    notes = []
    fetch.get("tripadvisor", on_note=notes.append, text=True)
    assert mccf.read_ratings("tripadvisor").item_info["name"].item() == "Sea View"
    assert not notes and not fetch.downloaded_bytes_of("tripadvisor")

    path.write_text(edited := "user,hotel,overall\nme,12,3\n")
    fetch.get("tripadvisor", text=True)
    assert catalogue.find("tripadvisor-earlier").path.read_text() == edited


def test_text_is_refused_where_there_is_none_before_any_download(server):
    assert "opentable has no review text" in get("opentable", "--text").output and not server.served
    assert get("lounges", "--text").exit_code == 0


def test_the_page_keeps_or_adds_the_text(server):
    def page():
        from mccf.dashboard.shared.public_data import offer

        offer("tripadvisor")
        offer("tripadvisor-all")

    def has_text_after(button, name):
        app.button(button).click().run()
        until(lambda: not background.latest(name).is_running)
        app.run()
        return not mccf.read_ratings(name).texts.empty

    app = AppTest.from_function(page, default_timeout=60).run()
    app.checkbox("text tripadvisor").check().run()
    assert has_text_after("get tripadvisor", "tripadvisor")
    assert not has_text_after("get tripadvisor-all", "tripadvisor-all")
    assert has_text_after("add text tripadvisor-all", "tripadvisor-all")
    assert [button.label for button in app.button] == ["Use it", "Use it"]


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


def test_lounges_keep_their_side_data_and_lose_their_authors(server):
    assert "Wanderer" not in (fetch.get("lounges") / "ratings.csv").read_text()
    lounges = mccf.read_ratings("lounges")
    assert (lounges.n_users, lounges.to_frame()["washrooms_rating"].count()) == (1, 1)
    assert lounges.texts["content"].tolist() == ["No seats.", "Quiet and clean."]
    assert lounges.outcomes["recommended"].tolist() == [0, 1] and "type_traveller" in lounges.segments
    assert "airport" not in mccf.read_ratings("lounges", item="airport").segments


def test_the_real_lounges_read_alike_as_published_and_as_imported():
    source = real_data("lounges") / "lounge.csv"
    published = mccf.read_ratings("lounges")
    fetch.get("lounges", [source])
    imported = mccf.read_ratings("lounges")
    assert (len(imported), imported.scale) == (len(published), published.scale) == (2259, (1, 10))
    assert imported.overall.mean() == pytest.approx(published.overall.mean()) and imported.overall.mean() > 5


def test_the_command_states_the_size_first(server):
    output = CliRunner().invoke(cli, ["data", "get", "tripadvisor"]).output
    assert output.startswith("The download is over 305 MB.") and "Imported tripadvisor" in output


def spoil(server, source, fault):
    if fault == "cut":
        server.cut.add(source)
    elif fault == "absent":
        del server.files[source]
    elif fault == "sign-in":
        server.files[source] = SIGN_IN
    elif fault == "short":
        server.files[source] = server.files[source][:-40]
    else:
        server.files[source] = server.files[source].replace(b"<A", b"<B")


FAULTS = {"cut": "connection", "absent": "404", "sign-in": "sign in", "short": "damaged", "altered": "damaged"}


@pytest.mark.parametrize("fault", FAULTS)
def test_a_broken_download_imports_nothing_and_can_be_tried_again(server, fault):
    whole = dict(server.files)
    spoil(server, LARA, fault)
    with pytest.raises(mccf.MccfError, match=f"{FAULTS[fault]}.*--from"):
        fetch.get("tripadvisor")
    assert not catalogue.find("tripadvisor").present
    server.files, server.cut = whole, set()
    fetch.get("tripadvisor")
    assert len(mccf.read_ratings("tripadvisor")) == 1


@pytest.mark.parametrize("fault", FAULTS)
def test_names_and_prices_fail_without_the_ratings(server, fault):
    whole = dict(server.files)
    spoil(server, HOTELS, fault)
    notes = []
    fetch.get("tripadvisor", on_note=notes.append)
    assert mccf.read_ratings("tripadvisor").item_info.empty and FAULTS[fault] in notes[0]
    assert fetch.lacks_extras("tripadvisor")
    server.files, server.cut = whole, set()
    fetch.get("tripadvisor")
    assert mccf.read_ratings("tripadvisor").item_info["name"].item() == "Sea View"
    assert [source for source, _ in server.served].count(LARA) == 1 and not fetch.downloaded_bytes_of("tripadvisor")


@pytest.mark.parametrize("name", PUBLIC)
def test_a_sign_in_page_is_never_data(server, tmp_path, name):
    spoil(server, PUBLIC[name].downloads[0], "sign-in")
    for sources in ([], [written(tmp_path, SIGN_IN)]):
        with pytest.raises(mccf.MccfError, match="web page"):
            fetch.get(name, sources)
    assert not catalogue.find(name).present


def test_no_connection(server, monkeypatch):
    monkeypatch.setattr(public, "FILE_HOST", f"http://127.0.0.1:{free_port()}")
    with pytest.raises(mccf.MccfError, match="connection failed"):
        fetch.get("opentable")


@pytest.mark.parametrize("then", ["resumes", "cannot resume", "has changed"])
def test_a_download_goes_on_only_from_the_same_bytes(server, then):
    (source,) = PUBLIC["opentable"].downloads
    server.files[source] += b"".join(b"%d,2,5,4\n" % user for user in range(2, 30_001))
    server.cut.add(source)
    with pytest.raises(mccf.MccfError, match="kept for the next try"):
        fetch.get("opentable")
    arrived = fetch.downloaded_bytes_of("opentable")
    server.cut.clear()
    server.resumes = then != "cannot resume"
    if then == "has changed":
        server.files[source] = server.files[source].replace(b",2,5,4", b",22,5,4")
    fetch.get("opentable")
    assert arrived and server.served[1] == (source, arrived if then == "resumes" else 0)
    ratings = mccf.read_ratings("opentable")
    assert (len(ratings), ratings.n_items) == (30_000, 1)


def test_part_of_an_archive_is_neither_kept_nor_promised(server, cache):
    server.cut.add(LARA)
    with pytest.raises(mccf.MccfError, match="connection failed") as failure:
        fetch.get("tripadvisor")
    assert "kept" not in str(failure.value) and "here already" not in fetch.size_in_words("tripadvisor")
    assert not list(cache.glob("downloads/*.partial"))


@pytest.mark.parametrize(("retry_after", "seconds"), [("3", 3), ("Wed, 21 Oct 2015 07:28:00 GMT", 0)])
def test_a_busy_server_is_given_the_pause_that_it_asks_for(server, monkeypatch, retry_after, seconds):
    pauses = []
    monkeypatch.setattr(download, "time", SimpleNamespace(sleep=pauses.append))
    server.busy = [retry_after]
    fetch.get("opentable")
    assert sum(pauses) == seconds and catalogue.find("opentable").present


@pytest.mark.parametrize(
    ("busy", "message"),
    [(["600"], "429, and asks you to wait 10 minutes"), (["soon"], r"429\."), (["0", "0"], r"429\.")],
)
def test_a_server_that_stays_busy_is_left_alone(server, busy, message):
    server.busy = list(busy)
    with pytest.raises(mccf.MccfError, match=message):
        fetch.get("opentable")
    assert not server.busy and not server.served


def test_a_background_download_runs_once_and_can_be_cancelled(server):
    server.held.add(LARA)
    for _ in range(2):
        background.start("tripadvisor")
    fetching = background.latest("tripadvisor")
    until(lambda: fetching.fraction)
    with pytest.raises(mccf.MccfError, match="already"):
        fetch.get("tripadvisor-all")
    fetching.cancel()
    server.go_on.set()
    until(lambda: not fetching.is_running)
    assert len(server.served) == 1 and not fetch.downloaded_bytes_of("tripadvisor")
    assert not (fetching.error or catalogue.find("tripadvisor").present)


def test_a_folder_of_archives_that_the_user_has(server, tmp_path):
    for source in (LARA, HOTELS):
        written(tmp_path, server.files[source], f"{source.repository.split('/')[1]}-master.zip")
    written(tmp_path, b"PK and no more", "other.zip")
    fetch.get("tripadvisor", [tmp_path])
    assert mccf.read_ratings("tripadvisor").item_info["name"].item() == "Sea View" and not server.served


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
