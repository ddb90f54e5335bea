"""A server on loopback that is laid out as GitHub's two download hosts are, and small sources to serve from it."""

import hashlib
import io
import threading
import zipfile
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from mccf.data.datasets import public
from mccf.data.datasets.public import PUBLIC

LARA, HOTELS = PUBLIC["tripadvisor"].downloads
SIGN_IN = b"<!DOCTYPE html>\n<html><body>user,item,overall\n<form>Sign in</form></body></html>"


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
LOUNGES = (
    "link,title,lounge_name,date_visit,airline_name,author,author_country,date,content,airport,lounge_type,type_traveller,overall_rating,"
    f"{','.join(PUBLIC['lounges'].options['criteria'])},recommended\n"
    "/ox,Calm,Ox Club,,ox-air,Ann Wanderer,Spain,2015-07-01,Quiet and clean.,Oslo,First,Business,9,5,5,4,4,0,3,5,1\n"
    "/elk,Full,Elk Club,,elk-air,Ann Wanderer,Spain,2015-07-02,No seats.,Rome,First,Solo,2,1,2,1,1,2,1,2,0\n"
)


def archive(source, files):
    """As GitHub packs one: everything under a folder that is named after the commit."""
    top = f"{source.repository.split('/')[1]}-{source.commit}"
    with zipfile.ZipFile(packed := io.BytesIO(), "w") as writer:
        for name, text in files.items():
            writer.writestr(f"{top}/{name}", text)
    return packed.getvalue()


def address(source):
    if source.path:
        return f"/raw/{source.repository}/{source.commit}/{source.path}"
    return f"/codeload/{source.repository}/zip/{source.commit}"


def sources():
    lone_files = {
        "yahoo-movies": b"1\t6\t6\t8\t12\t8\t2\t1\n2\t13\t1\t9\t9\t13\t5\t1\n",
        "opentable": b"uid,ItemID,Rating,Food\n1,2,5,4\n",
        "lounges": LOUNGES.encode(),
        "ednet": b"[2]\n[7, 7]\n[30, 31]\n[1, 0]\n[1]\n[8]\n[30]\n[1]\n",
    }
    lara = {"Data/Texts/hotel_12_parsed.txt": REVIEWS, "../../../escaped.txt": "x", "padding": "x" * 400_000}
    return {
        LARA: archive(LARA, lara),
        HOTELS: archive(HOTELS, {"reviews/hotel_12.dat": HOTEL}),
        **{PUBLIC[name].downloads[0]: content for name, content in lone_files.items()},
    }


@dataclass
class GitHub:
    url: str = ""
    files: dict = field(default_factory=sources)
    cut: set = field(default_factory=set)  # these break off halfway
    held: set = field(default_factory=set)  # these wait halfway for `go_on`
    go_on: threading.Event = field(default_factory=threading.Event)
    resumes: bool = True  # single files only: GitHub ignores Range for an archive
    busy: list = field(default_factory=list)  # the Retry-After of each coming answer of 429
    served: list = field(default_factory=list)  # each source, with the byte that it was sent from


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"

    def do_GET(self):
        site = self.server.site
        self.close_connection = True
        source = next((source for source in site.files if address(source) == self.path), None)
        if source is None:
            return self.send_error(404)
        if site.busy:
            self.send_response(429)
            self.send_header("Retry-After", site.busy.pop(0))
            self.send_header("Content-Length", 0)
            return self.end_headers()
        content = site.files[source]
        tag = f'"{hashlib.sha256(content).hexdigest()}"'
        start = 0
        if source.path and site.resumes and "Range" in self.headers and self.headers.get("If-Range", tag) == tag:
            start = int(self.headers["Range"].removeprefix("bytes=").rstrip("-"))
        site.served.append((source, start))
        self.send_response(206 if start else 200)
        self.send_header("ETag", tag)
        if start:
            self.send_header("Content-Range", f"bytes {start}-{len(content) - 1}/{len(content)}")
        # An archive is packed as it is sent, so its length is unknown.
        self.send_header(*("Content-Length", len(content) - start) if source.path else ("Transfer-Encoding", "chunked"))
        self.end_headers()
        with suppress(ConnectionError):
            self.send_body(site, source, content[start:])

    def send_body(self, site, source, body):
        def send(part):
            self.wfile.write(part if source.path else b"%x\r\n%b\r\n" % (len(part), part))

        send(body[: len(body) // 2])
        if source in site.held:
            site.go_on.wait(120)
        if source not in site.cut:
            send(body[len(body) // 2 :])
            send(b"")

    def log_message(self, *_):
        pass


@contextmanager
def github():
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as http, pytest.MonkeyPatch.context() as patch:
        http.site = GitHub(f"http://127.0.0.1:{http.server_port}")
        threading.Thread(target=http.serve_forever, args=(0.01,), daemon=True).start()
        patch.setattr(public, "FILE_HOST", f"{http.site.url}/raw")
        patch.setattr(public, "ARCHIVE_HOST", f"{http.site.url}/codeload")
        patch.setenv("no_proxy", "127.0.0.1")
        patch.delenv("MCCF_DATA", raising=False)
        try:
            yield http.site
        finally:
            http.site.go_on.set()
            http.shutdown()
