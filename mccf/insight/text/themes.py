"""What one subject's reviews say: each theme's share, its gap in rating, and quotes."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from mccf.errors import MccfError, check_choice, counted
from mccf.insight.means import FEWEST_PEOPLE, Estimate, Reviews, are_clear, people_by, ratio, standings
from mccf.insight.measures import Measures, in_a_sentence
from mccf.insight.shares import wilson
from mccf.insight.subject import Subject
from mccf.insight.text.choice import FEWEST_TEXTS
from mccf.insight.text.corpus import Corpus
from mccf.insight.text.effects import find_effects
from mccf.insight.text.lexicon import Theme, theme_of_name, themes_in
from mccf.insight.text.masking import masked
from mccf.insight.text.quotes import QUOTES, REVIEWS_READ, quotes
from mccf.insight.text.texts import Texts
from mccf.insight.trends import charted_periods, shown_periods

_LEAST_ON_A_SIDE = 0.1  # of a found theme's mentions
_FEWEST_REVIEWS = 5  # for found themes
_ENOUGH_REVIEWS = 20_000
_HISTORY = ["period", "start", "theme", "share", "low", "high", "reviews"]


@dataclass(frozen=True)
class _Entry:
    """A theme as it is raised on one side: in the pros, the cons, or other text."""

    theme: Theme
    side: str
    raised: np.ndarray  # by each review in the data

    @property
    def name(self) -> str:
        return f"{self.theme.name} ({self.side})" if self.side else self.theme.name


class ThemeStudy:
    """docs/improve.md describes the tables. `since` is the start of the period that the figures are about."""

    def __init__(
        self,
        scope: Subject,
        measures: Measures,
        corpus: Corpus,
        words: dict[str, list[str]],
        since: pd.Timestamp | None,
    ) -> None:
        self._scope = scope
        self._measures = measures
        self._corpus = corpus
        self._words = words
        self._texts = Texts.of(scope.ratings)
        self._lengths = corpus.index.review_lengths
        self._rows = self._with_text(scope.chosen, since)
        self._peer_rows = scope.peer_rows(since, self._lengths > 0)
        self._quotable_rows = scope.without_small_remainder(self._rows)
        self._since = since

    @property
    def reviews(self) -> int:
        return len(self._rows)

    @property
    def peer_reviews(self) -> int:
        return len(self._peer_rows)

    @property
    def lack(self) -> str:
        """Why there are no themes, or ""."""
        name = self._scope.ratings.about.name
        texts = int(np.count_nonzero(self._lengths))
        if not texts:
            return f"{name} has no review text. If a column holds some, name it with `text=`."
        if not self._corpus.themes and not self._words:
            need = f"It takes {FEWEST_TEXTS}" if texts < FEWEST_TEXTS else "No group of words recurs in them"
            return (
                f"There is too little text to find themes: {name} has {counted(texts, 'review')} with any. {need}. "
                "You can still define a theme with `words=`."
            )
        if not self.reviews:
            if self._scope.is_hidden(self._scope.chosen, self._since, self._lengths > 0):
                writers = f"People who wrote about {self._scope.name}: {self._scope.gate.label}."
                return f"There is too little text for themes. {writers}"
            return f"There is too little text for themes: no review of {self._scope.name} has any."
        if self.reviews < _FEWEST_REVIEWS and not self._words:
            reviews = counted(self.reviews, "review")
            return f"There is too little text for themes: {self._scope.name} has {reviews} with any."
        return "" if self._entries else "Every theme has been removed."

    @cached_property
    def table(self) -> pd.DataFrame:
        entries = [] if self.lack else self._entries
        raised = np.array([entry.raised[self._rows] for entry in entries], bool).reshape(len(entries), self.reviews)
        counts = raised.sum(axis=1)
        effects = self._effects(raised)
        is_clear = are_clear(effects.p) & (effects.freedom + 1 >= FEWEST_PEOPLE)
        is_unhappy = self._are_unhappy[self._rows]
        is_unhappy &= self._scope.gate.passes(self._scope.people(self._rows[is_unhappy]))
        peers, standing = self._against_peers(entries, counts)
        table = pd.DataFrame(
            {
                "theme": pd.array([entry.name for entry in entries], "str"),
                "words": pd.Series([list(entry.theme.words) for entry in entries], dtype=object),
                "reviews": counts,
                "share": ratio(counts, self.reviews),
                "peers": peers,
                "effect": effects.value,
                "low": effects.low,
                "high": effects.high,
                "flagged": is_clear & (effects.value < 0),
                "quotes": pd.Series(map(self._quotes, entries, effects.value), dtype=object),
                "verdict": standings(effects.value, is_clear, ("hurts", "", "helps")),
                "unhappy": ratio(raised[:, is_unhappy].sum(axis=1), is_unhappy.sum()),
                "standing": standing,
                "side": pd.array([entry.side for entry in entries], "str"),
                "name": pd.array([entry.theme.name for entry in entries], "str"),
                "is_own": np.array([entry.theme.is_own for entry in entries], bool),
            }
        )
        order = np.lexsort([-counts, np.nan_to_num(effects.value, nan=np.inf), ~table["flagged"]])
        return table.take(order).reset_index(drop=True)

    @cached_property
    def summary(self) -> list[str]:
        if self.lack:
            return [self.lack]
        table = self.table
        target = self._measures.target
        if target is None:
            top = table.loc[table["share"].idxmax()]
            return [f"The theme raised most is “{top['theme']}”, in {top['share']:.0%} of the reviews with text."]
        flagged = table[table["flagged"]]
        if flagged.empty:
            return [f"No theme in the {counted(self.reviews, 'review')} with text clearly goes with lower ratings."]
        top = flagged.iloc[0]
        peers = "" if np.isnan(top["peers"]) else f" (peers: {top['peers']:.0%})"
        unhappy = "" if np.isnan(top["unhappy"]) else f", and {top['unhappy']:.0%} of the unhappy ones"
        share = f"{top['share']:.0%} of the reviews"
        sentences = [
            f"The most harmful theme is “{top['theme']}”: {share} raise it{peers}{unhappy}.",
            f"Where it is raised, {in_a_sentence(target)} is {self._loss(top['effect'], target)} lower.",
        ]
        widest = flagged.loc[(flagged["share"] * flagged["effect"]).idxmin()]
        if widest["theme"] != top["theme"]:
            sentences.append(
                f"“{widest['theme']}” costs more in all: it is in {widest['share']:.0%} of the reviews, "
                f"which are {self._loss(widest['effect'], target)} lower."
            )
        return sentences

    def _loss(self, effect: float, target: str) -> str:
        is_share = self._measures.scale(target) == (0, 1)
        return f"{-100 * effect:.0f} percentage points" if is_share else f"{-effect:.2f}"

    @cached_property
    def history(self) -> pd.DataFrame:
        times = self._scope.ratings.times
        if times is None or self.lack:
            return pd.DataFrame(columns=_HISTORY)
        rows = self._with_text(self._scope.chosen, None)
        rows = rows[~np.isnat(times[rows])]
        codes, labels, starts = charted_periods(times[rows])
        reviews = np.bincount(codes, minlength=len(labels))
        people = people_by(codes, self._scope.ratings.users[rows], len(labels))
        dated = Reviews(np.zeros((len(rows), 1)), self._scope.ratings.users[rows], np.ones(1), self._scope.gate)
        totals = [] if self._since is None else [times[rows] >= self._since.to_datetime64()]
        is_shown = shown_periods(dated, codes, people[:, None], totals)[:, 0]
        frames = []
        for entry in self._entries:
            share = np.bincount(codes[entry.raised[rows]], minlength=len(labels)) / reviews
            columns = [labels, starts, entry.name, share, *wilson(share, people), reviews]
            frames.append(pd.DataFrame(dict(zip(_HISTORY, columns, strict=True)))[is_shown])
        return pd.concat(frames, ignore_index=True)

    def matching(self, theme: str, most: int | None = None) -> pd.DataFrame:
        """The subject's reviews that raise a theme, the lowest rated first.

        An item or a date is given only as far as it describes a group that passes the gate.
        """
        entry = self._entry(theme)
        rows = self._readable_rows(entry)
        if not len(rows) and entry.raised[self._rows].any():
            raise MccfError(f"People who raise “{entry.name}”: {self._scope.gate.label}.")
        rows = rows[np.argsort(self._target[rows], kind="stable")][:most]
        ratings = self._scope.ratings
        items = ratings.items[rows]
        is_named = self._scope.gate.passes(self._scope.people_by_item(self._rows))[items]
        columns = {
            "item": pd.array(np.where(is_named, ratings.item_ids.take(items), None), "str"),
            "name": pd.array(np.where(is_named, self._scope.items["name"].to_numpy()[items], None), "str"),
            "date": pd.array(self._safe_dates(rows), "str"),
            "overall": self._target[rows],
            "text": pd.array([masked(self._texts.one(entry.side, row)) for row in rows], "str"),
        }
        return pd.DataFrame(columns)

    def readable(self, theme: str) -> int:
        """How many reviews `matching` gives, or 0 if they are hidden."""
        return len(self._readable_rows(self._entry(theme)))

    def has_unreadable(self, theme: str) -> bool:
        """Whether the gate keeps any review that raises the theme from being read."""
        return self.readable(theme) < int(self._entry(theme).raised[self._rows].sum())

    def _readable_rows(self, entry: _Entry) -> np.ndarray:
        return self._scope.gated(self._quotable_rows[entry.raised[self._quotable_rows]])

    def _safe_dates(self, rows: np.ndarray) -> np.ndarray:
        """Each review's day, month or year: the finest in which its item has enough people, if any."""
        ratings = self._scope.ratings
        dates = np.full(len(rows), None, object)
        if ratings.times is None:
            return dates
        company = self._rows[np.isin(ratings.items[self._rows], ratings.items[rows])]
        places = np.searchsorted(company, rows)
        for unit in "YMD":
            periods = ratings.times[company].astype(f"datetime64[{unit}]")
            period_codes = pd.factorize(periods.view(np.int64))[0]
            groups, distinct = pd.factorize(period_codes * ratings.n_items + ratings.items[company])
            people = people_by(groups, ratings.users[company], len(distinct))
            is_safe = self._scope.gate.passes(people[groups[places]]) & ~np.isnat(periods[places])
            dates[is_safe] = np.datetime_as_string(periods[places][is_safe])
        return dates

    def _entry(self, theme: str) -> _Entry:
        """The theme with this name or first word."""
        if self.lack:
            raise MccfError(self.lack)
        entries = {entry.name: entry for entry in self._entries}
        by_first_word = {entry.name.replace(entry.theme.name, entry.theme.words[0]): entry for entry in self._entries}
        if theme not in entries and theme not in by_first_word:
            # A found theme's name holds commas, so a list of those could not be read.
            short = [name for name, entry in by_first_word.items() if not entry.theme.is_own]
            check_choice("theme", theme, [*(name for name, entry in entries.items() if entry.theme.is_own), *short])
        return (by_first_word | entries)[theme]

    def complaints(self, criterion: str) -> list[str]:
        """What those who score a criterion low say about it: by its name, or else by the closest theme."""
        scores = self._measures.of(self._quotable_rows, [criterion]).values[:, 0]
        scale = self._measures.scale(criterion)
        is_low = scores < scale.low + scale.span / 2
        rows = self._scope.gated(self._quotable_rows[is_low])
        if not len(rows):
            return []
        rows = rows[np.lexsort([self._target[rows], scores[is_low]])]
        index = self._corpus.index
        named = theme_of_name(index, criterion)
        forms = {form for term in named.terms for form in term[0]}
        related = [own.theme for own in self._entries if any(_shares_a_stem(own.theme, form) for form in forms)]
        found: list[str] = []

        def add_quotes(themes: list[Theme]) -> None:
            for theme in themes:
                for side, raised in zip(index.sides, theme.mentions(index, self._texts), strict=True):
                    if side != "pros" and len(found) < QUOTES:
                        texts = (self._texts.one(side, row) for row in rows[raised[rows]][:REVIEWS_READ])
                        found.extend(quotes(texts, theme.pattern()))

        add_quotes([named, *related])
        if len(found) < QUOTES:  # finding the closest theme takes a regression for each
            add_quotes(self._closest_theme(criterion))
        return list(dict.fromkeys(found))[:QUOTES]

    def _closest_theme(self, criterion: str) -> list[Theme]:
        """The one that goes most with a low score on this criterion beside the target, in everyone's reviews."""
        rows = np.flatnonzero(self._lengths)
        rows = rows[:: 1 + len(rows) // _ENOUGH_REVIEWS]
        scores = self._measures.of(rows, [criterion]).values[:, 0]
        is_known = ~np.isnan(scores + self._target[rows])
        if is_known.sum() < FEWEST_PEOPLE or not self._entries:
            return []
        design = np.column_stack([np.ones(len(rows)), self._target[rows]])
        surprises = scores - design @ np.linalg.lstsq(design[is_known], scores[is_known])[0]
        reviews = Reviews(surprises[:, None], self._scope.ratings.users[rows], np.ones(1))
        gaps = find_effects(reviews, self._lengths[rows], (own.raised[rows] for own in self._entries))
        is_lower = are_clear(gaps.p) & (gaps.value < 0)
        return [self._entries[np.where(is_lower, gaps.value, 0).argmin()].theme] if is_lower.any() else []

    def _with_text(self, items: np.ndarray, since: pd.Timestamp | None) -> np.ndarray:
        return self._scope.rows(items, since, self._lengths > 0)

    @cached_property
    def _entries(self) -> list[_Entry]:
        index = self._corpus.index
        entries = []
        for theme in themes_in(self._corpus, self._words):
            mentions = theme.mentions(index, self._texts)
            if not theme.is_own and not len(self._scope.gated(np.flatnonzero(mentions.any(axis=0)))):
                continue  # its name would be a few people's words
            counts = np.count_nonzero(mentions, axis=1)
            least = 0 if theme.is_own else _LEAST_ON_A_SIDE * counts.sum()
            sides = zip(index.sides, mentions, counts, strict=True)
            entries += [_Entry(theme, side, raised) for side, raised, count in sides if count >= least]
        return entries

    @cached_property
    def _target(self) -> np.ndarray:
        """For each review in the data."""
        target = self._measures.target
        if target is None:
            return np.full(len(self._lengths), np.nan)
        return self._measures.reviews.values[:, self._measures.names.index(target)]

    @cached_property
    def _are_unhappy(self) -> np.ndarray:
        target = self._measures.target
        scale = self._scope.ratings.scale if target is None else self._measures.scale(target)
        return self._target < scale.low + scale.span / 2

    def _effects(self, raised: np.ndarray) -> Estimate:
        users = self._scope.ratings.users[self._rows]
        ratings = Reviews(self._target[self._rows, None], users, np.ones(1), self._scope.gate)
        return find_effects(ratings, self._lengths[self._rows], raised)

    def _against_peers(self, entries: list[_Entry], counts: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The peers' shares, and whether the subject's are clearly others. A person counts once in the test."""
        theirs = np.array([np.count_nonzero(entry.raised[self._peer_rows]) for entry in entries], int)
        own_people, their_people = (self._scope.people(rows) for rows in (self._rows, self._peer_rows))
        peers = ratio(theirs, self.peer_reviews)
        pooled = ratio(counts + theirs, self.reviews + self.peer_reviews)
        error = np.sqrt(pooled * (1 - pooled) * ratio(own_people + their_people, own_people * their_people))
        gap = Estimate(ratio(counts, self.reviews) - peers, error, np.full(len(entries), own_people - 1.0))
        gap = gap.only(np.array(min(own_people, their_people) >= FEWEST_PEOPLE))
        is_common = pooled * min(own_people, their_people) >= 2  # or the normal approximation fails
        return peers, standings(gap.value, are_clear(gap.p) & is_common, ("less", "level", "more"))

    def _quotes(self, entry: _Entry, effect: float) -> list[str]:
        """From reviews whose rating is typical of the theme: in its lower half if it hurts, or else its upper."""
        rows = self._quotable_rows[entry.raised[self._quotable_rows]]
        rows = np.random.default_rng(0).choice(rows, min(len(rows), 20 * REVIEWS_READ), replace=False)
        places = np.linspace(0.1, 0.5, REVIEWS_READ) if effect < 0 else np.linspace(0.4, 0.8, REVIEWS_READ)
        if len(rows) > REVIEWS_READ:
            rows = rows[np.argsort(self._target[rows], kind="stable")][np.unique((places * len(rows)).astype(int))]
        return quotes((self._texts.one(entry.side, row) for row in rows), entry.theme.pattern())


def _shares_a_stem(theme: Theme, word: str) -> bool:
    """As "clean" does with "cleanliness"."""
    return any(own == word or (len(own) > 4 and word.startswith(own)) for own in theme.words)
