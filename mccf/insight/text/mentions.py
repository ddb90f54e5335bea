"""Where one subject's reviews mention each theme: the clauses, quotes from them, and the whole reviews."""

from dataclasses import dataclass, replace
from functools import cached_property
from itertools import pairwise

import numpy as np
import pandas as pd

from mccf.errors import MccfError, check_choice, counted
from mccf.insight.means import count_people_by
from mccf.insight.measures import Measures
from mccf.insight.subject import Subject
from mccf.insight.text.clauses import COMPLAINT_BELOW, PRAISE_ABOVE, stances
from mccf.insight.text.corpus import Corpus
from mccf.insight.text.discovery import MIN_TEXTS
from mccf.insight.text.lexicon import Theme, ThemeChoices, merge_themes
from mccf.insight.text.masking import masked
from mccf.insight.text.quotes import CANDIDATES, choose_quotes
from mccf.insight.text.texts import Texts
from mccf.messages import Message, Text

_MOST_REMEMBERED = 150  # themes
_MIN_REVIEWS = 5  # for discovered themes
_RATING_WEIGHT = 0.3  # a quote is surer to be a complaint if its rating agrees
# Of the tones that are less clear, only the clearest is quoted. An encoder's tones reach further.
_CLEAR = 0.5
_CLEAR_WITH_AN_ENCODER = 0.7
_BRIEF = 14  # words
_LENGTH_PENALTY = 0.01  # a word, since a long clause is about several things


@dataclass(frozen=True)
class Mentions:
    """The clauses that mention one theme, in all the data. The masks have an entry per review."""

    theme: Theme
    clauses: np.ndarray  # positions in the corpus
    rows: np.ndarray  # of each clause
    tones: np.ndarray
    raises: np.ndarray
    complains: np.ndarray
    praises: np.ndarray

    def with_stance(self, stance: str | None) -> np.ndarray:
        """Return the mask of the reviews that have a complaint or praise, or with None any mention."""
        if stance is None:
            return self.raises
        check_choice("stance", stance, ["complaint", "praise"])
        return self.complains if stance == "complaint" else self.praises


class ThemeMentions:
    """The mentions of the themes in one subject's reviews. `since` is the start of the period that they are from."""

    def __init__(
        self, scope: Subject, measures: Measures, corpus: Corpus, choices: ThemeChoices, since: pd.Timestamp | None
    ) -> None:
        self._scope = scope
        self._ratings = scope.ratings
        self._gate = scope.gate
        self._measures = measures
        self._corpus = corpus
        self._choices = choices
        self._since = since
        self._texts = Texts.of(scope.ratings)
        self._lengths = corpus.index.review_lengths
        self._has_text = self._lengths > 0
        self._rows = scope.rows(scope.is_chosen, since, self._has_text)
        self._quotable_rows = scope.without_small_remainder(self._rows)

    @property
    def reviews(self) -> int:
        """The number of the subject's reviews that have text, in a language that was read."""
        return len(self._rows)

    @property
    def has_encoder(self) -> bool:
        """Whether a sentence encoder has read the text."""
        return self._corpus.topics is not None

    @cached_property
    def left_out(self) -> int:
        """The number of the subject's reviews that are left out, since they are not in the main language."""
        rows = self._scope.rows(self._scope.is_chosen, self._since)
        return int(np.isin(self._corpus.left_out_rows, rows).sum())

    @property
    def notes(self) -> list[str]:
        """What must be known of how the text was read."""
        notes: list[str] = []
        if self._choices.encoder and not self.has_encoder:
            notes.append(f"The encoder {self._choices.encoder} could not be had, so the text was read without it.")
        if self.left_out:
            language = self._corpus.index.language
            cause = f"The themes leave out {counted(self.left_out, 'review')} in other languages than {language}."
            notes.append(Message(cause, Text("With {encoder}, all languages count.")))
        return notes

    @property
    def why_no_themes(self) -> str:
        """The reason why there are no themes, or "" if there are some. One that names an option is a `Message`."""
        data_name = self._ratings.about.name
        n_texts = int(np.count_nonzero(self._has_text))
        if not n_texts:
            return Message(f"{data_name} has no review text.", Text("If a column holds some, name it with {text}."))
        has_own = bool(self._choices.words)
        if not self._corpus.themes and not has_own and not any(len(each.clauses) for each in self._mentions):
            amount = f"{data_name} has {counted(n_texts, 'review')} with any"
            need = f"It takes {MIN_TEXTS}" if n_texts < MIN_TEXTS else "No group of words recurs in them"
            return Message(
                f"There is too little text to find themes: {amount}. {need}.",
                Text("You can still define a theme with {words}."),
            )
        if not self.reviews:
            return self._why_no_reviews
        if self.reviews < _MIN_REVIEWS and not has_own:
            amount = f"{self._scope.name} has {counted(self.reviews, 'review')} with any"
            return f"There is too little text for themes: {amount}."
        return "" if self._mentions else "Every theme has been removed."

    @property
    def _why_no_reviews(self) -> str:
        scope = self._scope
        if scope.is_hidden(scope.is_chosen, self._since, self._has_text):
            return f"There is too little text for themes. People who wrote about {scope.name}: {self._gate.label}."
        return f"There is too little text for themes: no review of {scope.name} has any."

    @cached_property
    def _mentions(self) -> list[Mentions]:
        """The mentions of every theme that may be shown."""
        corpus = self._corpus
        labels = {name: self._measures.label(name) for name in self._measures.criteria}
        all_mentions = []
        for theme in merge_themes(corpus, labels, self._choices):
            mentions = replace(self._find(theme), theme=theme)
            is_discovered = not theme.is_custom and not theme.is_criterion
            if not is_discovered or self._passes(mentions.raises):  # or its name would be a few people's words
                all_mentions.append(mentions)
        return all_mentions

    def _find(self, theme: Theme) -> Mentions:
        """Find a theme's mentions, which the corpus then remembers for the next subject."""
        corpus = self._corpus
        key = (theme.source, repr(theme.terms))
        if (mentions := corpus.found.get(key)) is None:
            if len(corpus.found) > _MOST_REMEMBERED:
                corpus.found.clear()
            clauses = theme.find(corpus, self._texts).astype(np.int32)
            rows, tones = corpus.index.clauses.rows[clauses], corpus.tones[clauses]
            masks = np.zeros((3, len(self._lengths)), bool)
            masks[0, rows] = masks[1, rows[tones < COMPLAINT_BELOW]] = masks[2, rows[tones > PRAISE_ABOVE]] = True
            corpus.found[key] = mentions = Mentions(theme, clauses, rows, tones, *masks)
        return mentions

    def _passes(self, is_member: np.ndarray) -> bool:
        return len(self._scope.gated(np.flatnonzero(is_member))) > 0

    @cached_property
    def _target(self) -> np.ndarray:
        """The target's value in each review in the data, or NaN."""
        target = self._measures.target
        if target is None:
            return np.full(len(self._lengths), np.nan)
        return self._measures.reviews.values[:, self._measures.names.index(target)]

    @cached_property
    def _is_quotable(self) -> np.ndarray:
        is_quotable = np.zeros(len(self._lengths), bool)
        is_quotable[self._quotable_rows] = True
        return is_quotable

    # Clauses

    def mentions(self, most: int | None = None) -> pd.DataFrame:
        """Return a row for each clause and theme, in the reviews' order. A clause with no theme has one row.

        With `most`, return only themes whose reviews may be read, and of each the same share: its harshest clauses.
        """
        if not self.reviews:
            raise MccfError(self._why_no_reviews if self._has_text.any() else self.why_no_themes)
        all_clauses = self._corpus.index.clauses
        by_theme: dict[str | None, np.ndarray] = {}
        for mentions in self._mentions:
            clauses = mentions.clauses[self._is_quotable[mentions.rows]]
            if most is not None:
                clauses = clauses if len(self._readable_rows(mentions, None)) else clauses[:0]
            by_theme[mentions.theme.name] = clauses
        if most is not None:
            kept_share = most / max(sum(map(len, by_theme.values())), most)
            for name, clauses in by_theme.items():
                harshest_first = clauses[np.argsort(self._corpus.tones[clauses], kind="stable")]
                by_theme[name] = harshest_first[: int(kept_share * len(clauses))]
        else:
            is_alone = self._is_quotable[all_clauses.rows]
            for clauses in by_theme.values():
                is_alone[clauses] = False
            by_theme[None] = np.flatnonzero(is_alone)

        positions = np.concatenate([np.zeros(0, int), *by_theme.values()])
        themes = np.repeat(np.array(list(by_theme), object), [len(clauses) for clauses in by_theme.values()])
        found = all_clauses.take(positions)
        order = np.lexsort([found.positions, found.columns, found.rows])
        found = found.take(order)
        tones = self._corpus.tones[positions[order]].astype(float)
        columns = {
            "row": found.rows.astype(int),
            "column": pd.array(self._texts.names, "str")[found.columns],
            "theme": pd.Series(themes[order], dtype=object),
            "text": pd.array(self._texts.of_clauses(found), "str"),
            "tone": tones,
            "stance": pd.array(stances(tones), "str"),
        }
        return pd.DataFrame(columns)

    def _clearest(self, mentions: Mentions, sign: int, is_wanted: np.ndarray) -> np.ndarray:
        """Return the clauses with a theme's clearest complaints, for a sign of -1, or its clearest praise, for 1."""
        candidates = np.flatnonzero(is_wanted[mentions.rows])
        tones = mentions.tones[candidates]
        candidates = candidates[tones < COMPLAINT_BELOW if sign < 0 else tones > PRAISE_ABOVE]
        clarity = sign * (mentions.tones[candidates] + _RATING_WEIGHT * self._satisfaction[mentions.rows[candidates]])
        clarity -= _LENGTH_PENALTY * np.maximum(self._corpus.lengths[mentions.clauses[candidates]] - _BRIEF, 0)
        if len(candidates) > CANDIDATES:
            clearest = np.argpartition(-clarity, CANDIDATES)[:CANDIDATES]
            candidates, clarity = candidates[clearest], clarity[clearest]
        is_clear = clarity >= min(_CLEAR_WITH_AN_ENCODER if self.has_encoder else _CLEAR, clarity.max(initial=-np.inf))
        return mentions.clauses[candidates[is_clear][np.argsort(-clarity[is_clear], kind="stable")]]

    def _quote(self, themes: list[Theme], candidates: list[np.ndarray]) -> list[list[str]]:
        """Choose each theme's quotes among its clauses. They are fetched at once, and not used twice if that can be."""
        clauses = self._corpus.index.clauses.take(np.concatenate([np.zeros(0, int), *candidates]))
        texts = self._texts.of_clauses(clauses).to_pylist()
        ends = np.cumsum([0, *map(len, candidates)])
        used: set[str] = set()
        quotes = []
        for theme, (start, end) in zip(themes, pairwise(ends), strict=True):
            quotes.append(choose_quotes(texts[start:end], clauses.rows[start:end], theme.pattern, used))
            used.update(quotes[-1])
        return quotes

    @cached_property
    def _satisfaction(self) -> np.ndarray:
        """Each review's target, from -1 to 1, or 0 if it has none."""
        if self._measures.target is None:
            return np.zeros(len(self._lengths))
        scale = self._measures.scale(self._measures.target)
        return np.nan_to_num(2 * (self._target - scale.low) / scale.span - 1)

    def complaints(self, criterion: str, is_inverse: bool = False) -> list[str]:
        """Quote the complaints about a criterion, by those who score it badly."""
        scores = self._measures.select(self._quotable_rows, [criterion]).values[:, 0]
        scale = self._measures.scale(criterion)
        middle = scale.low + scale.span / 2
        is_unhappy = np.zeros(len(self._lengths), bool)
        is_unhappy[self._scope.gated(self._quotable_rows[scores > middle if is_inverse else scores < middle])] = True
        own = [mentions for mentions in self._mentions if mentions.theme.source == criterion]
        return self._quote([own[0].theme], [self._clearest(own[0], -1, is_unhappy)])[0] if own else []

    # Whole reviews

    def matching(self, theme: str, most: int | None = None, stance: str | None = None) -> pd.DataFrame:
        """Return the subject's reviews that mention a theme, or only its "complaint" or "praise", lowest rated first.

        `clauses` lists the parts of `text` that mention it. An item or a date is given only as far as it describes a
        group that passes the gate.
        """
        mentions = self._find_theme(theme)
        rows = self._readable_rows(mentions, stance)
        if not len(rows) and mentions.with_stance(stance)[self._rows].any():
            raise MccfError(f"People who raise “{mentions.theme.name}”: {self._gate.label}.")
        rows = rows[np.argsort(self._target[rows], kind="stable")][:most]
        items = self._ratings.items[rows]
        is_named = self._gate.passes(self._scope.people_by_item(self._rows))[items]
        ids = self._ratings.item_ids.take(items)
        names = self._scope.items["name"].to_numpy()[items]

        is_marked = np.isin(mentions.rows, rows) & (stance is None or stances(mentions.tones) == stance)
        clauses = self._corpus.index.clauses.take(mentions.clauses[is_marked])
        by_row: dict[int, list[str]] = {row: [] for row in rows}
        for row, text in zip(clauses.rows, self._texts.of_clauses(clauses).to_pylist(), strict=True):
            by_row[row].append(text)
        columns = {
            "item": pd.array(np.where(is_named, ids, None), "str"),
            "name": pd.array(np.where(is_named, names, None), "str"),
            "date": pd.array(self._coarsened_dates(rows), "str"),
            "overall": self._target[rows],
            "text": pd.array([masked(self._texts.review(row)) for row in rows], "str"),
            "clauses": pd.Series(list(by_row.values()), dtype=object),
        }
        return pd.DataFrame(columns)

    def readable(self, theme: str, stance: str | None = None) -> int:
        """Count the reviews that `matching` gives, which are none if they are hidden."""
        return len(self._readable_rows(self._find_theme(theme), stance))

    def has_unreadable(self, theme: str) -> bool:
        """Return whether the gate keeps any review that mentions the theme from being read."""
        return bool(self.readable(theme) < self._find_theme(theme).raises[self._rows].sum())

    def _find_theme(self, theme: str) -> Mentions:
        """Look a theme up by its name, in any letter case, or else by one of its words."""
        if self.why_no_themes:
            raise MccfError(self.why_no_themes)
        by_name = {mentions.theme.name: mentions for mentions in self._mentions}
        by_word = {word: mentions for mentions in reversed(self._mentions) for word in mentions.theme.words}
        lookup = by_word | {name.casefold(): mentions for name, mentions in by_name.items()}
        if theme not in by_name and theme.casefold() not in lookup:
            check_choice("theme", theme, list(by_name))
        return by_name.get(theme) or lookup[theme.casefold()]

    def _readable_rows(self, mentions: Mentions, stance: str | None) -> np.ndarray:
        return self._scope.gated(np.flatnonzero(mentions.with_stance(stance) & self._is_quotable))

    def _coarsened_dates(self, rows: np.ndarray) -> np.ndarray:
        """Return each review's day, month or year: the finest in which its item has enough people, if any."""
        ratings = self._ratings
        dates = np.full(len(rows), None, object)
        if ratings.times is None:
            return dates
        same_item_rows = self._rows[np.isin(ratings.items[self._rows], ratings.items[rows])]
        positions = np.searchsorted(same_item_rows, rows)
        for unit in "YMD":
            periods = ratings.times[same_item_rows].astype(f"datetime64[{unit}]")
            period_codes, _ = pd.factorize(periods.view(np.int64))
            period_and_item = period_codes * ratings.n_items + ratings.items[same_item_rows]
            groups, distinct_groups = pd.factorize(period_and_item)
            people = count_people_by(groups, ratings.users[same_item_rows], len(distinct_groups))
            row_periods = periods[positions]
            is_safe = self._gate.passes(people[groups[positions]]) & ~np.isnat(row_periods)
            dates[is_safe] = np.datetime_as_string(row_periods[is_safe])
        return dates
