"""A data set's text, read once: an index of which reviews hold each word, and the themes that the words form."""

from collections import OrderedDict
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from threadpoolctl import threadpool_limits

from mccf.context import Artifact
from mccf.data.ratings import Ratings
from mccf.insight.text.discovery import discover_themes
from mccf.insight.text.index import WordIndex, build_index
from mccf.insight.text.texts import Texts
from mccf.storage.files import Arrays

_INDEXING_SHARE = 0.9  # of the time
_CACHE_SIZE = 3
_cache: OrderedDict[str, "Corpus"] = OrderedDict()


@dataclass(frozen=True, eq=False)
class Corpus:
    """A data set's word index, and the themes that were discovered in it."""

    index: WordIndex
    themes: dict[str, list[str]]  # each one's words by its name, the most informative first

    def stored(self) -> Artifact:
        """Return the header and arrays of this corpus's file."""
        header, arrays = self.index.stored()
        return header | {"themes": self.themes}, arrays

    @classmethod
    def restored(cls, header: dict[str, Any], arrays: Arrays) -> "Corpus":
        """Rebuild a corpus from the header and arrays of its file."""
        return cls(WordIndex.restored(header, arrays), header["themes"])


def read_corpus(ratings: Ratings, report: Callable[[float], None] = lambda fraction: None) -> Corpus:
    """Index the data's text and discover its themes. `report` is called with the fraction that is done."""

    def report_indexing(fraction: float) -> None:
        report(_INDEXING_SHARE * fraction)

    index, sample = build_index(Texts.of(ratings), len(ratings), report_indexing)
    with threadpool_limits(1):  # or the themes could depend on the number of cores
        return Corpus(index, discover_themes(ratings, index, sample))


def corpus_of(ratings: Ratings) -> Corpus:
    """Return the data's corpus, from memory if it is one of the last few that were read."""
    # The word for an item is part of the key because it is kept out of the themes.
    key = ratings.digest + ratings.side_digest(["text", "attributes"]) + ratings.about.item_noun
    corpus = _cache.pop(key, None) or read_corpus(ratings)
    _cache[key] = corpus
    while len(_cache) > _CACHE_SIZE:
        _cache.popitem(last=False)
    return corpus
