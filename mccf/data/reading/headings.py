"""What a column's heading says about it. The words are in `words/headings.toml`."""

import re
from functools import cached_property, lru_cache

from mccf.data.reading.lexicon import Token, load_lexicon, split_words

_BRACKETS = re.compile(r"(?<=.)[(\[（].*[)\]）]")
_SENTENCE_WORDS = 5
_ID_SIGNS = ("id", "name")
# For each role of a log or a ratings file, the sign that means it, and one that does when nothing better is there.
_ROLE_SIGNS = {
    "user": ("user", ()),
    "item": ("item", ("lesser_item", "exercise")),
    "skill": ("skill", ()),
    "outcome": ("correct", ("lesser_correct",)),
}
# Pages call users and items by these words, if a heading has one.
_USER_NOUNS = {"guest", "customer", "reviewer", "respondent", "student", "diner", "viewer", "reader", "visitor"}
_USER_NOUNS |= {"traveller", "traveler", "member", "client", "participant", "patient", "passenger"}
_ITEM_NOUNS = {"hotel", "restaurant", "movie", "film", "product", "book", "beer", "wine", "course", "game", "airline"}
_ITEM_NOUNS |= {"app", "album", "song", "store", "shop", "venue", "listing", "employer", "firm", "hostel", "cafe"}
_ITEM_NOUNS |= {"recipe", "airport", "lounge", "outlet", "clinic", "hospital", "school", "college", "resort", "park"}
_ITEM_NOUNS |= {"attraction", "apartment", "vendor", "seller", "supplier", "provider", "drug", "track", "bank", "gym"}
_ITEM_NOUNS |= {"session", "workshop", "professor", "teacher", "doctor"}
_USERS_OF = {"hotel": "guest", "restaurant": "diner", "movie": "viewer", "film": "viewer"}


class Heading:
    """A heading's tokens. Get one from `parse_heading`."""

    def __init__(self, text: str) -> None:
        self.text = text
        self.tokens = load_lexicon("headings").tag(text)

    def has(self, *signs: str) -> bool:
        """Tell whether any word has one of these signs."""
        return any(not token.signs.isdisjoint(signs) for token in self.tokens)

    def is_only(self, sign: str, *others: str) -> bool:
        """Tell whether a word has this sign, and every other word that matters has it too, or one of the others.

        >>> [parse_heading(text).is_only("rating", "item") for text in ("Book-Rating (1-10)", "Food rating")]
        [True, False]
        """
        allowed = {sign, *others}
        has_sign = any(sign in token.signs for token in self._outside_brackets)
        return has_sign and all(token.signs & allowed for token in self.keywords)

    def is_about(self, *signs: str) -> bool:
        """Tell whether the heading's subject has one of these signs.

        >>> [parse_heading(text).is_about("count") for text in ("helpful_votes", "Number of beds", "Food for children")]
        [True, True, False]
        """
        subject = None
        for token in self._outside_brackets:
            if subject and "preposition" in token.signs:
                break
            if not _is_filler(token):
                subject = token
        return subject is not None and not subject.signs.isdisjoint(signs)

    @cached_property
    def keywords(self) -> list[Token]:
        """The tokens that matter. A remark in round brackets doesn't, unless it names something that people rate."""
        in_square_brackets = re.findall(r"\[(.*?)\]", self.text)
        tokens = self._outside_brackets + load_lexicon("headings").tag(" ".join(in_square_brackets))
        tokens += [token for token in self.tokens if "aspect" in token.signs and token not in tokens]
        return [token for token in tokens if not _is_filler(token)]

    @cached_property
    def is_sentence(self) -> bool:
        """Whether it is a question or a sentence."""
        return len(self._outside_brackets) >= _SENTENCE_WORDS or self.text.rstrip(" *").endswith(("?", "？"))

    @cached_property
    def _outside_brackets(self) -> list[Token]:
        return load_lexicon("headings").tag(_BRACKETS.sub(" ", self.text))


@lru_cache(maxsize=2**12)
def parse_heading(text: str) -> Heading:
    """Return a heading with its tokens."""
    return Heading(text)


def _is_filler(token: Token) -> bool:
    """Tell whether a token says nothing, as "the" or a question's code does."""
    has_digits = any(character.isdigit() for character in token.text)
    return has_digits or token.signs - {"preposition"} == {"filler"} or token.text in ("at", "no", "y")


def words(name: str) -> list[str]:
    """Split a name into lower-case words without accents, leaving out any part in brackets.

    >>> words("UserID"), words("Overall rating (1-5)"), words("HÔTEL_name")
    (['user', 'id'], ['overall', 'rating'], ['hotel', 'name'])
    """
    return split_words(_BRACKETS.sub(" ", name))


def names_an_outcome(name: str) -> bool:
    """Tell whether a name is that of an outcome, such as would recommend.

    >>> names_an_outcome("likelihood_to_recommend"), names_an_outcome("return policy")
    (True, False)
    """
    heading = parse_heading(name)
    names_an_aspect = heading.has("aspect") and not heading.is_sentence
    return heading.has("outcome") and not names_an_aspect and not any(word.startswith("polic") for word in words(name))


def names_the_whole(heading: Heading) -> bool:
    """Tell whether a heading names a rating and no aspect, as "Book-Rating" and "review_overall" do."""
    neutral_signs = ("rating", "overall", "total", "review", "user", "item", "lesser_item")
    return (
        heading.is_only("rating", *neutral_signs)
        or heading.is_only("overall", *neutral_signs)
        or [token.text for token in heading.keywords] == ["all"]
    )


def name_strength(role: str, name: str) -> int:
    """Score how surely a name alone means a role: 0 not at all, 1 if nothing better does, and 2 if it does."""
    heading = parse_heading(name)
    if role == "overall":
        return names_the_whole(heading) + (heading.has("overall") and not heading.has("aspect"))
    if role == "time":
        is_a_date = heading.has("time") and not heading.is_sentence and not heading.has("other_moment", "aspect")
        return is_a_date + heading.is_only("time", "submitted")
    sure_sign, lesser_signs = _ROLE_SIGNS[role]
    if heading.is_only(sure_sign, *_ID_SIGNS, "review", "title") and not heading.is_about("review"):
        return 2
    is_lesser = any(heading.is_only(sign, *_ID_SIGNS) for sign in lesser_signs)
    return is_lesser + (is_lesser and heading.has("id") and not heading.has("lesser_item"))


def nouns(user_heading: str, item_heading: str) -> tuple[str, str]:
    """Return the words that the pages use for this data's users and items."""
    item = _first_among(item_heading, _ITEM_NOUNS) or "item"
    return _first_among(user_heading, _USER_NOUNS) or _USERS_OF.get(item, "user"), item


def _first_among(heading: str, nouns: set[str]) -> str:
    return next((token.text for token in parse_heading(heading).tokens if token.text in nouns), "")
