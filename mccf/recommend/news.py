"""Bring a model up to date with the ratings that its lists are made from, and say what that did."""

from mccf.data.ratings import Ratings
from mccf.errors import counted
from mccf.models.base import Model
from mccf.models.updating import added_and_gone


def up_to_date(model: Model, ratings: Ratings) -> tuple[Model, str]:
    """The model, and a line on what it took in, which is empty if nothing has changed."""
    newer = model.update(ratings)
    if newer is model:
        return model, ""
    before = model.trainset
    about = ratings.about
    added, gone = added_and_gone(before, ratings)
    if not model.takes_new_ratings:
        return newer, _without_learning(newer, added, about.item_noun)
    new = {
        "new rating": added,
        f"new {about.user_noun}": len(ratings.user_ids.difference(before.user_ids)),
        f"new {about.item_noun}": len(ratings.item_ids.difference(before.item_ids)),
        "removal": gone,
    }
    changes = [counted(count, noun) for noun, count in new.items() if count > 0]
    return newer, f"{model} took in {', '.join(changes) or 'changed ratings or attributes'}, without a refit."


def _without_learning(model: Model, added: int, noun: str) -> str:
    sentences = []
    if added:
        sentences.append(
            f"{model} can't learn from the {counted(added, 'new rating')} without a refit. "
            f"It only leaves out the {noun}s that people have rated since."
        )
    if removed := len(model.trainset.removed_items):
        sentences.append(f"{model} no longer lists {counted(removed, noun)} whose ratings have gone.")
    return " ".join(sentences)
