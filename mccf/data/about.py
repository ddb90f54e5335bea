"""What is known about a data set beside its numbers. None of it changes a result."""

from dataclasses import dataclass, field


@dataclass(frozen=True)
class About:
    name: str = "ratings"
    synthetic: bool = False
    credit: str = ""
    user_noun: str = "user"
    item_noun: str = "item"
    roles: dict[str, str] = field(default_factory=dict)  # user, item, overall or time -> column
    ignored: dict[str, str] = field(default_factory=dict)  # column -> reason
    set_aside: dict[str, int] = field(default_factory=dict)  # reason -> rows
    first_lines: dict[str, list[int]] = field(default_factory=dict)  # reason -> where it first applied
    anonymous: int = 0
    min_ratings: int = 1  # that each user and item has
    notes: list[str] = field(default_factory=list)

    @property
    def title(self) -> str:
        return f"{self.name} (synthetic)" if self.synthetic else self.name


def criterion_label(criterion: str) -> str:
    """Spell a plain column name as words, and leave any other name as it was typed.

    >>> criterion_label("business_service"), criterion_label("WiFi"), criterion_label("_x_")
    ('Business service', 'WiFi', '_x_')
    """
    words = [word.upper() if word in ("usd", "eur", "gbp") else word for word in criterion.split("_")]
    plain = criterion.islower() and all(word.replace(" ", "").isalnum() for word in words)
    text = " ".join(words)
    return text[0].upper() + text[1:] if plain else criterion
