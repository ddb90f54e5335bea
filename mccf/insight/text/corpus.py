"""A data set's text, read once: which reviews hold each word, and the themes that the words form."""

from collections import OrderedDict
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from threadpoolctl import threadpool_limits

from mccf.context import Artifact
from mccf.data.ratings import Ratings
from mccf.insight.text.choice import choose_themes
from mccf.insight.text.index import WordIndex, read_index
from mccf.insight.text.texts import Texts
from mccf.storage.files import Arrays

_REMEMBERED = 3
_recent: OrderedDict[str, "Corpus"] = OrderedDict()


@dataclass(frozen=True, eq=False)
class Corpus:
    index: WordIndex
    themes: dict[str, list[str]]  # each one's words by its name, the most telling first

    def stored(self) -> Artifact:
        header, arrays = self.index.stored()
        return header | {"themes": self.themes}, arrays

    @classmethod
    def restored(cls, header: dict[str, Any], arrays: Arrays) -> "Corpus":
        return cls(WordIndex.restored(header, arrays), header["themes"])


def read_corpus(ratings: Ratings, report: Callable[[float], None] = lambda fraction: None) -> Corpus:
    index, sample = read_index(Texts.of(ratings), len(ratings), lambda fraction: report(0.9 * fraction))
    with threadpool_limits(1):  # or the themes could depend on the number of cores
        return Corpus(index, choose_themes(ratings, index, sample))


def corpus_of(ratings: Ratings) -> Corpus:
    """`read_corpus`, which remembers the last few data sets."""
    key = ratings.digest + ratings.side_digest(["text", "attributes"]) + ratings.about.item_noun  # that is no theme
    corpus = _recent.pop(key, None) or read_corpus(ratings)
    _recent[key] = corpus
    while len(_recent) > _REMEMBERED:
        _recent.popitem(last=False)
    return corpus
