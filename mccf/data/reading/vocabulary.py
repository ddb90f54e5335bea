"""The English words by which columns are recognised. They are lower case, and without accents."""


def _words(text: str) -> frozenset[str]:
    return frozenset(text.split())


ITEM_NOUNS = _words("""
    hotel restaurant movie film product book beer wine course game airline app album song store shop venue listing
    business company employer firm hostel cafe anime recipe
""")
# These are the item only where none of the above is.
LESSER_ITEM_NOUNS = _words("""
    airport lounge brewery winery branch outlet clinic hospital school university college resort attraction park
    accommodation apartment vendor seller supplier provider organisation organization drug track carrier bank gym
""")
USER_NOUNS = _words("""
    guest customer reviewer respondent student diner viewer reader visitor traveller traveler member client
    participant patient passenger
""")
PEOPLE = USER_NOUNS | _words("""
    user author rater person profile host owner agent manager employee staff server waiter interviewer recipient
    contact instructor teacher professor doctor driver guide rep representative cashier technician
""")

RATING_WORDS = _words("rating ratings score scores stars criterion criteria satisfaction satisfied quality rate")
# What people rate, as against the whole.
ASPECTS = _words("""
    food drink drinks beverage beverages coffee meal meals menu breakfast taste flavor flavour portion portions
    freshness presentation variety selection catering bar aroma appearance palate look smell feel service services
    staff crew friendliness courtesy helpfulness professionalism knowledge support communication responsiveness speed
    wait waiting queue timeliness punctuality delivery shipping packaging checkin checkout check boarding baggage
    booking value price prices pricing money cost room rooms bed sleep bathroom washrooms toilets cleanliness
    hygiene comfort seat seating legroom width space location parking facilities amenities pool spa wifi internet
    connectivity entertainment tv screen power ambience ambiance atmosphere decor noise music safety security
    accuracy ease usability design performance reliability durability features fit size battery website story plot
    acting direction visuals graphics sound gameplay content materials teaching clarity difficulty pace balance
    culture career growth pay salary compensation benefits management leadership diversity training environment
""")
OUTCOME_WORDS = _words("""
    recommend recommended recommends recommendation recommending nps promoter return again revisit repurchase rebook
    renew renewed churn churned likelihood
""")
TEXT_WORDS = _words("""
    review reviews comment comments content text body feedback pros cons likes dislikes summary headline header
    title remarks notes suggestion suggestions why explain describe description advice opinion verbatim tip
""")
SEGMENT_WORDS = _words("""
    gender sex age generation education income occupation job employment marital ethnicity race nationality language
    type kind class cabin category group segment tier level status role position department team division tenure
    purpose reason channel source device platform version plan membership loyalty frequency season weekday month
    shift wave cohort companion trip travel stay visit route aircraft layout experience verified current mode method
    payment colour color variant variation style genre cuisine brand sentiment outlook context time occasion
""")
PLACE_WORDS = _words("""
    town city country region state province county district area neighbourhood neighborhood borough postcode zip
    zipcode postal continent origin destination location market
""")
PRICE_WORDS = _words("price cost usd eur gbp fee amount spend bill paid")
COUNT_PREFIXES = _words("n nr num number count total")
COUNT_WORDS = _words("""
    votes vote upvotes downvotes count counts counter num number n nr likes reviews nights visits guests people adults
    children party minutes mins hours days seconds years months bedrooms bathrooms beds baths accommodates photos
    helpful useful funny cool thumbs numerator denominator
""")
# Numbers that are codes or measurements.
OTHER_WORDS = _words("""
    id index idx row unnamed year month day week weekday hour age fold rank code key density distance duration delay
    length weight height abv availability progress latitude longitude lat lon lng
""")
CONTACT_WORDS = _words("email mail ip ipaddress phone telephone mobile tel address birthday birthdate birth dob")
COORDINATE_WORDS = _words("latitude longitude lat lon lng coordinates gps geolocation")
NAME_PARTS = _words("first last full given family middle sur nick display screen your what is please enter")
PREPOSITIONS = _words("for of with to towards toward by from at on")

YES_AND_NO = {"yes": 1.0, "y": 1.0, "true": 1.0, "t": 1.0, "no": 0.0, "n": 0.0, "false": 0.0, "f": 0.0}
