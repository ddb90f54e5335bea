"""What is known about a data set beside its numbers. None of it changes a result."""

from dataclasses import asdict, dataclass, field, replace
from typing import Any

from mccf import messages


@dataclass(frozen=True)
class About:
    """The name and credit of a data set, and an account of how its file was read."""

    name: str = "ratings"
    synthetic: bool = False
    credit: str = ""
    user_noun: str = "user"
    item_noun: str = "item"
    roles: dict[str, str] = field(default_factory=dict)  # user, item, overall, time or weight -> column
    ignored: dict[str, str] = field(default_factory=dict)  # column -> reason
    set_aside: dict[str, int] = field(default_factory=dict)  # reason -> rows
    first_lines: dict[str, list[int]] = field(default_factory=dict)  # reason -> where it first applied
    anonymous: int = 0
    min_ratings: int = 1  # that each user and item has
    notes: list[str] = field(default_factory=list)
    suggestions: dict[str, str] = field(default_factory=dict)  # role -> the column that may have it, in a sentence

    def to_json(self) -> dict[str, Any]:
        """Return plain values in which the notes and reasons keep their parts."""
        ignored = {column: messages.to_json(reason) for column, reason in self.ignored.items()}
        notes = [messages.to_json(note) for note in self.notes]
        suggestions = {role: messages.to_json(sentence) for role, sentence in self.suggestions.items()}
        return asdict(self) | {"ignored": ignored, "notes": notes, "suggestions": suggestions}

    @classmethod
    def from_json(cls, stored: dict[str, Any]) -> "About":
        ignored = {column: messages.from_json(reason) for column, reason in stored["ignored"].items()}
        notes = [messages.from_json(note) for note in stored["notes"]]
        suggestions = {role: messages.from_json(text) for role, text in stored.get("suggestions", {}).items()}
        return replace(cls(**stored), ignored=ignored, notes=notes, suggestions=suggestions)

    @property
    def title(self) -> str:
        return f"{self.name} (synthetic)" if self.synthetic else self.name


def criterion_label(criterion: str) -> str:
    """Spell a plain column name as words, and leave any other name as it was typed.

    >>> criterion_label("business_service"), criterion_label("WiFi"), criterion_label("_x_")
    ('Business service', 'WiFi', '_x_')
    """
    words = [word.upper() if word in ("usd", "eur", "gbp", "nps") else word for word in criterion.split("_")]
    plain = criterion.islower() and all(word.replace(" ", "").isalnum() for word in words)
    text = " ".join(words)
    return text[0].upper() + text[1:] if plain else criterion
