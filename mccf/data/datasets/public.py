"""The public data sets: where each comes from, and whose work it is."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

FILE_HOST = "https://raw.githubusercontent.com"
ARCHIVE_HOST = "https://codeload.github.com"
_NO_LICENCE = "The source states no licence, so use it for research and don't pass it on."


@dataclass(frozen=True)
class Download:
    """One file of a GitHub repository at a pinned commit, or with no path, its whole archive."""

    repository: str
    commit: str
    path: str = ""

    @property
    def url(self) -> str:
        if self.path:
            return f"{FILE_HOST}/{self.repository}/{self.commit}/{self.path}"
        return f"{ARCHIVE_HOST}/{self.repository}/zip/{self.commit}"


@dataclass(frozen=True)
class PublicData:
    """A public data set's description, source and reading options."""

    summary: str
    credit: str
    user_noun: str
    item_noun: str
    size: str  # of the downloads together
    downloads: tuple[Download, ...]  # the ratings first
    extras: str = ""  # what the other downloads add, which may fail without loss of the ratings
    options: dict[str, Any] = field(default_factory=dict)  # to read it with
    optional_text: str = ""  # the column of review text that is imported only on request
    as_published: str = ""  # the source's own file, if that can be read as it is
    matrices: str = ""  # for CA-GF's splits, the name of their folder in its repository
    is_log: bool = False  # of events, and not ratings

    @property
    def has_text(self) -> bool:
        return bool(self.optional_text or self.options.get("text"))

    def lacks_text(self, path: Path | None) -> bool:
        """Whether review text can be had on request, and the copy at `path`, if any, is without it."""
        return bool(self.optional_text) and (path is None or self.optional_text not in _columns(path))

    def options_for(self, path: Path) -> dict[str, Any]:
        """Return the reading options for the copy at `path`."""
        has_optional_text = self.optional_text and not self.lacks_text(path)
        return self.options | {"text": [self.optional_text]} if has_optional_text else self.options


def _columns(path: Path) -> list[str]:
    """Read the headings of a table that we wrote, which need no quotes."""
    try:
        with path.open(encoding="utf-8", errors="replace") as file:
            return file.readline(10_000).strip().split(",")
    except OSError:
        return []


def _tripadvisor(summary: str) -> PublicData:
    return PublicData(
        summary,
        'H. Wang, Y. Lu and C. Zhai, "Latent aspect rating analysis on review text data", KDD 2010. ' + _NO_LICENCE,
        "guest",
        "hotel",
        "over 305 MB",
        (
            Download("redris96/LARA", "2ba6fe898d14e2c927d1b993e34102b0ef81395c"),
            Download("jrohwedder/HotelReviews", "810c94f80ba5ee272245e4a6db08b4ebc7c1e64c"),
        ),
        extras="the hotels' names and prices",
        optional_text="review",
    )


def _ca_gf(summary: str, user_noun: str, item_noun: str, folder: str) -> PublicData:
    return PublicData(
        f"{summary}, with the split on which CA-GF was published. There, 3 and up is relevant",
        'J.-D. Park, J. Yoo and W.-Y. Shin, "Criteria-aware graph filtering", WWW 2025. MIT.',
        user_noun,
        item_noun,
        "about 10 MB",
        (Download("jindeok/CA-GF", "9ff5b03cb839aab9ed477cea5387a3160eab3f28"),),
        options={"user": "user", "item": "item", "overall": "overall", "scale": [1, 5]},
        matrices=folder,
    )


PUBLIC = {
    "tripadvisor": _tripadvisor("The paper's data: hotel reviews by named authors, with all 7 criteria"),
    "tripadvisor-all": _tripadvisor("Every hotel review, with blank criteria and anonymous guests"),
    "yahoo-movies": PublicData(
        "Film ratings from 1 to 13, with 4 unnamed criteria",
        f"Ratings by the users of Yahoo! Movies. {_NO_LICENCE}",
        "viewer",
        "film",
        "about 2 MB",
        (
            Download(
                "an888ha/multi_criteria_recommender_system",
                "44a655c22b71ace4c3b9751f79ee9a0aafe9991e",
                "data_movies.txt",
            ),
        ),
    ),
    "opentable": PublicData(
        "Restaurant ratings with 4 criteria",
        f"Y. Zheng, arXiv 2501.03072. {_NO_LICENCE}",
        "diner",
        "restaurant",
        "about 0.1 MB",
        (Download("irecsys/RecData", "58cc6e96799634a72fbad87f57016e20ba7274b6", "OpenTable/opentable_cleaned.csv"),),
    ),
    "lounges": PublicData(
        "Airport lounge reviews with 7 criteria, text, segments and whether the traveller recommends it",
        "Skytrax reviewers, collected in quankiquanki/skytrax-reviews-dataset. CC0.",
        "traveller",
        "airline",
        "about 2 MB",
        (
            Download(
                "quankiquanki/skytrax-reviews-dataset", "bd4997cbfce42aeef9281818560e845adc5382f0", "data/lounge.csv"
            ),
        ),
        options={
            "user": "author",
            "item": "airline_name",
            "overall": "overall_rating",
            "time": "date",
            "criteria": [
                "comfort_rating",
                "cleanliness_rating",
                "bar_beverages_rating",
                "catering_rating",
                "washrooms_rating",
                "wifi_connectivity_rating",
                "staff_service_rating",
            ],
            "segments": ["author_country", "airport", "lounge_type", "type_traveller"],
            "outcomes": ["recommended"],
            "text": ["content"],
            "ignore": ["link", "title", "lounge_name", "date_visit"],
            "missing": [0],
            "scale_change": "rescale",
        },
        as_published="lounge.csv",
    ),
    "ca-gf-tripadvisor": _ca_gf("Hotel ratings with 7 criteria", "guest", "hotel", "TA"),
    "ca-gf-yahoo": _ca_gf("Film ratings with 4 criteria", "viewer", "film", "YM"),
    "ca-gf-beer": _ca_gf("BeerAdvocate's ratings with 4 criteria", "drinker", "beer", "BA"),
    "ednet": PublicData(
        "An event log: 5,002 students' answers, each student's in order",
        "Y. Choi et al., EdNet (Riiid), 2020. CC BY-NC 4.0: not for commercial use.",
        "student",
        "question",
        "about 3 MB",
        (Download("lyf-1/PEBG", "d124c2fdd93d96d36cd20c73dd7a952f0c5fb1a0", "ednet/data.txt"),),
        is_log=True,
    ),
}
