"""Apply reading options to ratings that have already been read."""

from dataclasses import replace
from typing import Any

import pandas as pd

from mccf.data.ratings import Ratings
from mccf.data.reading.files import Source
from mccf.data.reading.options import NO_COLUMN, ReadOptions
from mccf.data.reading.reader import naming, ratings_from_table, with_items
from mccf.data.reading.sheets import open_table
from mccf.data.side_roles import SIDE_ROLES


def reread(ratings: Ratings, name: str, options: ReadOptions, items: Source | None) -> Ratings:
    """What the options leave open stays as it is. `name` opens any message."""
    if not options.given() and items is None:
        return ratings
    named = {column.casefold() for columns in options.lists().values() for column in columns}
    if options.overall is not None:
        named.add(options.overall.casefold())

    has_overall = ratings.has_overall
    frames = [ratings.to_frame(times=True).drop(columns=[] if has_overall else "overall")]
    side = dict(options.side)
    carried = {}  # tables that stay as they are, and so need not be read
    for role, snapshot in ratings.side_snapshots().items():
        unnamed = [column for column in snapshot.columns if column.casefold() not in named]
        columns = side.pop(role, unnamed)
        if columns == snapshot.columns:
            carried[role] = snapshot
            continue
        side[role] = columns
        needed = [column for column in snapshot.columns if column in columns or column not in unnamed]
        if needed:
            frames.append(snapshot.frame()[needed])

    criteria = options.criteria
    if criteria is None:
        criteria = [criterion for criterion in ratings.criteria if criterion.casefold() not in named]
    chosen = {column.casefold() for column in [*criteria, options.overall or ""]}
    scales = {"overall": ratings.scale} if has_overall else {}
    for criterion, scale in zip(ratings.criteria, ratings.criteria_scales, strict=True):
        if criterion.casefold() in chosen:
            scales[criterion] = scale
    nothing_new: dict[str, Any] = {role: [] for role in SIDE_ROLES}
    options = replace(options, criteria=criteria, scale=options.scale or scales, side=nothing_new | side)
    if not has_overall and options.overall is None:
        options = replace(options, overall=NO_COLUMN)

    with naming(name):
        table = open_table(pd.concat(frames, axis=1), options)
        carried = {role: snapshot.take(table.lines - 1) for role, snapshot in carried.items()}
        again = ratings_from_table(table, options, name, carried)
    about = ratings.about
    if not has_overall and "overall" in again.about.roles:
        about = replace(about, roles=about.roles | {"overall": again.about.roles["overall"]})
    if items is None:
        info = ratings.item_info.combine_first(again.item_info) if options.attributes else ratings.item_info
        return replace(again, about=about, item_info=info)
    return with_items(replace(again, about=about), items, options)
