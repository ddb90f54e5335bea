"""Guess what a column holds from the words of its name."""

import re
import unicodedata

from mccf.data.reading import vocabulary

# For each role, the names that mean it, and then those that only do when there is nothing better.
_STEMS = {
    "user": ({"user", "uid", "author", "rater", "person", *vocabulary.USER_NOUNS}, {"profile"}),
    "skill": ({"skill", "tag", "tags", "concept", "kc", "topic"}, set()),
    "outcome": (
        {"answeredcorrectly", "correct", "iscorrect", "outcome", "success"},
        {"label", "result", "clicked", "y"},
    ),
    "item": (
        {"item", "iid", "asin", "isbn", "offering", *vocabulary.ITEM_NOUNS},
        {"place", "property", "title", "content", "question", "problem", "exercise", *vocabulary.LESSER_ITEM_NOUNS},
    ),
}
_OVERALL = re.compile(
    r"(reviews?|user)?((overall|total|general)(ratings?|score|stars|satisfaction|grade)?|(stars?|scores?)?ratings?(overall)?)"
)
_WEAK_OVERALL = re.compile(r"(review|reviewer|user|customer|guest)?(score|stars?|rate|rating|grade|satisfaction)|csat")
_OF_THE_WHOLE = re.compile(r"\b(overall|in general|on the whole|all in all|all things considered)\b")
_HOW_WAS_IT = re.compile(
    r"\b(how (satisfied|happy|was)|rate)\b.*\b(experience|visit|stay|trip|purchase|us)( today| with us)?$"
    r"|^how (satisfied|happy) (are|were) you$"
)
_DATE_WORDS = {"date", "dates", "timestamp", "datetime"}
_REVIEW_DATE = re.compile(
    r"(reviews?|rating|recorded|submit|submitted|submission|published|posted|response)?(dates?|timestamp|datetime)"
    r"(of)?(review|reviewed|published|posted|submitted)?"
)
_WEAK_TIME = re.compile(
    r"(unix)?(review|rating|completion|submission)?time(unix)?|ts|when|at|(created|reviewed|submitted|posted|rated)(at|on)?"
)
_FACT_QUESTION = re.compile(r"(which|what|where|when|who|how (long|often|old|did you (hear|find out))) ")
_SENTENCE_WORDS = 4


def words(name: str) -> list[str]:
    """Split a name into lower-case words without accents, leaving out any part in brackets.

    >>> words("UserID"), words("Overall rating (1-5)"), words("HÔTEL_name")
    (['user', 'id'], ['overall', 'rating'], ['hotel', 'name'])
    """
    return _split(re.sub(r"(?<=.)[(\[].*[)\]]", " ", name))


def all_words(name: str) -> list[str]:
    """Split a name into words, with those in brackets, where a form puts the row of a grid."""
    return _split(name)


def _split(text: str) -> list[str]:
    plain = "".join(c for c in unicodedata.normalize("NFKD", text) if not unicodedata.combining(c))
    return re.findall(r"[^\W_]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", plain).casefold())


def is_sentence(name: str) -> bool:
    """Tell whether a name is a question or a sentence."""
    return len(words(name)) >= _SENTENCE_WORDS or name.endswith("?")


def asks_for_a_fact(name: str) -> bool:
    """Tell whether a question asks for a fact, and not for an opinion.

    >>> [asks_for_a_fact(name) for name in ("Which team are you in?", "What did you think of the food?")]
    [True, False]
    """
    name_words = words(name)
    is_an_opinion = bool(
        vocabulary.ASPECTS.intersection(name_words) or {"think", "opinion", "extent", "feel"}.intersection(name_words)
    )
    return bool(_FACT_QUESTION.match(" ".join(name_words))) and not is_an_opinion


def is_about(name: str, nouns: frozenset[str]) -> bool:
    """Tell whether one of the nouns is the name's subject.

    >>> [is_about(name, vocabulary.COUNT_WORDS) for name in ("helpful_votes", "Days of stay", "Service for children")]
    [True, True, False]
    """
    name_words = [word for word in words(name) if not word.isdigit()]
    head = next(
        (name_words[:place] for place, word in enumerate(name_words) if place and word in vocabulary.PREPOSITIONS),
        name_words,
    )
    return bool(head) and head[-1] in nouns


def names_an_outcome(name: str) -> bool:
    """Tell whether a name is that of an outcome, such as would recommend.

    >>> names_an_outcome("likelihood_to_recommend"), names_an_outcome("return policy")
    (True, False)
    """
    name_words = set(words(name))
    if "policy" in name_words or (vocabulary.ASPECTS & name_words and not is_sentence(name)):
        return False
    return not vocabulary.OUTCOME_WORDS.isdisjoint(all_words(name))


def split_suffix(name: str) -> tuple[str, str]:
    """Split a name into its stem and what the column holds: "id", "name" or "".

    >>> split_suffix("beer_beerid"), split_suffix("review/profileName")
    (('beer', 'id'), ('profile', 'name'))
    """
    joined = "".join(words(name))
    if joined in ("uid", "iid"):
        return joined, "id"
    match = re.fullmatch(
        r"(?:reviews?(?=user|profile|author))?(.+?)\1?(?:(id|no|number|key|code)|(name|title))", joined
    )
    if match is None:
        return joined, ""
    return match[1], "id" if match[2] else "name"


def claim(role: str, name: str) -> int:
    """Score how surely a name means a role: 0 not at all, 1 if nothing better does, and more if it surely does."""
    if role == "overall":
        return _claim_to_overall(name)
    if role == "time":
        return _claim_to_time(name)
    stem, suffix = split_suffix(name)
    sure_stems, weak_stems = _STEMS[role]
    if stem in sure_stems or (stem in weak_stems - vocabulary.LESSER_ITEM_NOUNS and suffix == "id"):
        return 2
    return int(stem in weak_stems)


def _claim_to_overall(name: str) -> int:
    name_words = words(name)
    aspects = vocabulary.ASPECTS | vocabulary.OUTCOME_WORDS
    if aspects.intersection(_split(" ".join(re.findall(r"\[(.*?)\]", name)))):
        return 0
    if _OVERALL.fullmatch("".join(name_words)):
        return 3
    everything = " ".join(all_words(name))
    if _OF_THE_WHOLE.search(everything):
        # "Overall, how satisfied are you with our service?" may be the whole, and "Overall cleanliness" is not.
        named = aspects.intersection(all_words(name))
        if not named:
            return 2
        return int(is_sentence(name) and named <= {"service", "services"})
    return int(bool(_WEAK_OVERALL.fullmatch("".join(name_words)) or _HOW_WAS_IT.search(everything)))


def _claim_to_time(name: str) -> int:
    name_words = words(name)
    if _REVIEW_DATE.fullmatch("".join(name_words)):
        return 4
    if _WEAK_TIME.fullmatch("".join(name_words)):
        return 1 if name_words in (["time"], ["ts"], ["when"], ["at"]) else 3
    if vocabulary.CONTACT_WORDS.intersection(name_words):  # a date of birth
        return 0
    return 2 if _DATE_WORDS.intersection(name_words) or name_words == ["staydate"] else 0


def is_a_persons_name(name: str) -> bool:
    """Tell whether a column is named for people's names.

    >>> [is_a_persons_name(name) for name in ("RecipientLastName", "What is your name?", "host_name", "hotel_name")]
    [True, True, True, False]
    """
    name_words = words(name)
    joined = "".join(name_words)
    if not joined.endswith(("name", "names")):
        return False
    qualifiers = "|".join(vocabulary.PEOPLE | vocabulary.NAME_PARTS | {"review", "reviews", "and", "s"})
    return re.fullmatch(f"({qualifiers})*names?", joined) is not None


def nouns(user_column: str, item_column: str) -> tuple[str, str]:
    """Return the words that the pages use for this data's users and items."""
    user = split_suffix(user_column)[0]
    item = split_suffix(item_column)[0]
    if user not in vocabulary.USER_NOUNS:
        user = {"hotel": "guest", "restaurant": "diner", "movie": "viewer", "film": "viewer"}.get(item, "user")
    takes_a_plain_s = not item.endswith(("s", "y", "h"))
    return user, item if item in vocabulary.ITEM_NOUNS | vocabulary.LESSER_ITEM_NOUNS and takes_a_plain_s else "item"
