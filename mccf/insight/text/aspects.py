"""Words that reviews use for the things that criteria are often called. The lists are model-written."""

# The words in a criterion's name, and the further words that mention it.
_ASPECTS = {
    "ambiance ambience atmosphere decor": "ambiance ambience atmosphere decor vibe setting lighting music interior",
    "bed beds sleep": "bed mattress pillow sleep slept",
    "beverage beverages drink drinks": "drink beverage wine beer cocktail coffee",
    "catering food meal meals cuisine": """
        food meal dish entree appetizer dessert steak chicken fish salad pasta soup sauce bread portion taste flavor
        flavour tasty delicious bland tasteless overcooked undercooked cooked snack sandwich menu
    """,
    "clean cleanliness hygiene": """
        clean cleanliness dirty dirt filthy dust dusty stain spotless immaculate mould mold mouldy moldy grimy hygiene
    """,
    "comfort": "comfort comfortable uncomfortable comfy cramped",
    "compensation pay salary": "compensation pay salary wage underpaid bonus",
    "career": "career promotion advancement progression",
    "delivery shipping": "delivery shipping shipment courier parcel",
    "entertainment": "entertainment movie film screen ife",
    "leadership management mgmt": "management manager leadership leader boss supervisor executive",
    "location": "location located neighbourhood neighborhood central",
    "noise quiet": "noise noisy loud quiet soundproofing",
    "price value cost": "value price cost expensive overpriced pricey cheap affordable worth rate",
    "service staff": """
        service staff waiter waitress server waitstaff host hostess receptionist crew attendant rude friendly unfriendly
        helpful unhelpful attentive inattentive
    """,
    "wifi internet": "wifi internet fi",
}
# Words of a criterion's name that say nothing about its topic.
NO_TOPIC = {"rating", "ratings", "score", "scores", "quality", "level", "satisfaction", "rate", "sat", "agree"}


def related_words(word: str) -> list[str]:
    """Return the words that mention what this word of a criterion's name does.

    >>> related_words("internet"), related_words("legroom")
    (['wifi', 'internet', 'fi'], [])
    """
    for names, words in _ASPECTS.items():
        long_names = tuple(name for name in names.split() if len(name) > 9)  # which show in "seniorleadership" too
        if word in names.split() or word.startswith(long_names) or word.endswith(long_names):
            return words.split()
    return []
