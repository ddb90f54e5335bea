"""Recommendation lists from a fitted model, with a person's own weights, filters, and a reason for each item.

Start at `advisor.py`.

Similar items
-------------
`advisor.similar` and `--similar` find items like a given one, by its id or name, and take `where` and `among`.
Similarity is the cosine of two items' sets of raters, with five added to the size of each set. `hybrid` averages
that with the similarity that its network expects, and marks down items whose attributes differ.

Filters
-------
`place=bali`
    Every place with that word: Bali and Ubud Bali. `place=Rome` doesn't find Jerome.
`place==Bali`, or `{"place": "=Bali"}`
    That exact value.
`cabin=Economy`
    For an attribute that isn't a place, that exact value if an item has it, so not Premium Economy. Otherwise every
    value with those words.
`place=barcel`
    Words that start so, if no whole word matches.
`price_usd<=150`, or `{"price_usd": (None, 150)}`
    A range.

An attribute counts as a place if its name has a word such as place, city, town, region, country or address. Places
are shown without repeated words, so "Chuo Tokyo Tokyo Prefecture" reads "Chuo Tokyo Prefecture". An item with a
numeric id and no name is shown as "Hotel 4711", or as "Unnamed hotel 4711" if other items have names.

Reasons
-------
Like X, which you rated 5: also in Seattle, a like price, 4 guests chose both
    The person rated X at least the default threshold, and the item drops if the list is ranked without that rating.
    A like price is within 20%, and another number is alike within a quarter of its standard deviation. At least two
    other people must have chosen both.
In Seattle, where you liked 3 hotels before
    The item drops without those ratings. Any text attribute can play the part of the place.
Often chosen
    The item is in the top tenth by number of reviews, and the list is not ranked by rating.
The weights lift it from number 14
    The item would have that rank with the person's own weights.
Predicted above the rest for rooms (+0.31)
    This criterion has one of the largest weighted leads over the candidates' mean. A criterion with no weight is
    never named.

A value or an area that all candidates share is never a reason. Reasons from past ratings are checked for the first
50 items of a list, and only with methods that serve new users.
"""
