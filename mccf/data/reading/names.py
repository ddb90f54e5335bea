"""What columns are usually called."""

import re
import unicodedata

ITEM_NOUNS = ["hotel", "restaurant", "movie", "film", "product", "book", "beer", "wine", "course", "game"]
ITEM_NOUNS += ["airline", "app", "album", "song", "store", "shop", "venue", "listing", "business"]
USER_NOUNS = ["guest", "customer", "reviewer", "respondent", "student", "diner", "viewer", "reader"]
USER_NOUNS += ["visitor", "traveller", "traveler", "member", "client", "participant", "patient", "passenger"]

# For each role, the names that mean it, and then those that only do when there is nothing better.
_STEMS = {
    "user": ({"user", "uid", "author", "rater", "person", *USER_NOUNS}, {"profile"}),
    "skill": ({"skill", "tag", "tags", "concept", "kc", "topic"}, set()),
    "outcome": (
        {"answeredcorrectly", "correct", "iscorrect", "outcome", "success"},
        {"label", "result", "clicked", "y"},
    ),
    "item": (
        {"item", "iid", "asin", "offering", *ITEM_NOUNS},
        {"place", "property", "title", "content", "question", "problem", "exercise"},
    ),
}
_OVERALL = re.compile(r"(review|user)?(overall|total|general)(rating|score|stars|satisfaction|grade)?")
_RATING = re.compile(r"(review|user|star)?ratings?(overall)?")
_WEAK_OVERALL = re.compile(r"(review)?(score|stars|rate|grade|satisfaction)")
_DATE_WORDS = {"date", "timestamp", "datetime"}
_WEAK_TIME = re.compile(r"(unix)?(review|rating)?time|ts|when|(created|reviewed|submitted|posted|rated)(at|on)?")

RATING_WORDS = {"rating", "ratings", "score", "stars", "criterion", "criteria", "satisfaction", "quality"}
PRICE_WORDS = {"price", "cost", "usd", "eur", "gbp", "fee", "amount", "spend", "bill", "paid"}
COUNT_WORDS = {"votes", "vote", "upvotes", "count", "counter", "num", "number", "n", "nr", "likes", "reviews"}
COUNT_WORDS |= {"nights", "visits", "guests", "people", "adults", "children", "party", "minutes", "days"}
OTHER_WORDS = {"id", "index", "idx", "row", "unnamed", "year", "month", "day", "week", "weekday", "age", "zip"}
OTHER_WORDS |= {"postcode", "gender", "sex", "fold", "lat", "lon", "latitude", "longitude", "rank", "reviewid"}


def words(name: str) -> list[str]:
    """
    >>> words("UserID"), words("Overall rating (1-5)"), words("HÔTEL_name")
    (['user', 'id'], ['overall', 'rating'], ['hotel', 'name'])
    """
    plain = "".join(c for c in unicodedata.normalize("NFKD", name) if not unicodedata.combining(c))
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", re.sub(r"(?<=.)[(\[].*[)\]]", " ", plain))
    return re.findall(r"[^\W_]+", spaced.casefold())


def split_suffix(name: str) -> tuple[str, str]:
    """A name as its stem and what it holds: "id", "name" or ""."""
    joined = "".join(words(name))
    if joined in ("uid", "iid"):
        return joined, "id"
    match = re.fullmatch(r"(.+?)(?:(id|no|number|key|code)|(name|title))", joined)
    if match is None:
        return joined, ""
    return match[1], "id" if match[2] else "name"


def claim(role: str, name: str) -> int:
    """How surely the name means the role: 2 surely, 1 if nothing better does, 0 not at all."""
    joined = "".join(words(name))
    if role == "overall":
        surely = bool(_OVERALL.fullmatch(joined) or _RATING.fullmatch(joined))
        weakly = bool(_WEAK_OVERALL.fullmatch(joined))
    elif role == "time":
        surely = bool(_DATE_WORDS.intersection(words(name))) or joined in ("reviewdate", "timestamp", "staydate")
        weakly = bool(_WEAK_TIME.fullmatch(joined))
    else:
        stem, suffix = split_suffix(name)
        sure_stems, weak_stems = _STEMS[role]
        weakly = stem in weak_stems
        surely = stem in sure_stems or (weakly and suffix == "id")
    if surely:
        return 2
    return 1 if weakly else 0


def nouns(user_column: str, item_column: str) -> tuple[str, str]:
    """The words that the pages use for this data's users and items."""
    user = split_suffix(user_column)[0]
    item = split_suffix(item_column)[0]
    if user not in USER_NOUNS:
        user = {"hotel": "guest", "restaurant": "diner", "movie": "viewer", "film": "viewer"}.get(item, "user")
    return user, item if item in ITEM_NOUNS and item != "business" else "item"
