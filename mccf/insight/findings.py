"""The answer to a question about one subject: its figures, and those figures in words."""

from functools import cached_property

from mccf.insight.analysis import Analysis
from mccf.insight.sentences import advice, groups, notes, trend


class Findings(Analysis):
    """An `Analysis` that also puts its figures into sentences."""

    def __repr__(self) -> str:
        return f"<{type(self).__name__}: {self.headline}>"

    @property
    def headline(self) -> str:
        """The answer in one sentence."""
        return self._advice_sentences[0]

    @property
    def explanation(self) -> str:
        """The advice after its headline."""
        return " ".join(self._advice_sentences[1:])

    @property
    def advice(self) -> str:
        """Any doubt about the file that would change the answer, the answer, and what must not be missed beside it."""
        return " ".join([*self.doubts, *self._advice_sentences])

    @cached_property
    def key_findings(self) -> list[str]:
        """At most three findings in under 80 words, as they open the report."""
        return advice.key_findings(self)

    @property
    def doubts(self) -> list[str]:
        """Any doubt about how the file was read that would change the answer."""
        return advice.doubts_about_the_file(self)

    @cached_property
    def notes(self) -> list[str]:
        """The caveats and background of the answer. A note that names an option is a `Message`."""
        return notes.notes(self)

    @property
    def further_notes(self) -> list[str]:
        """The notes that say more than a key figure does, for a page that shows those figures."""
        restatements = notes.key_figure_notes(self)
        return [note for note in self.notes if note not in restatements]

    @property
    def trend_summary(self) -> str:
        """The change over time in words, or "" for data without dates."""
        return " ".join(trend.trend(self))

    @property
    def differences(self) -> list[str]:
        """The sentences on how the groups differ, of which there are none without `by`."""
        return [] if self.by is None else groups.differences(self)

    @cached_property
    def _advice_sentences(self) -> list[str]:
        return advice.advice(self)
