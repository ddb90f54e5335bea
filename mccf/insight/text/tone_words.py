"""Words of praise and blame.

VADER's lexicon (Hutto and Gilbert, ICWSM 2014) covers general English. The model-written lists here add what reviews
say of goods and services, and the commonest such words of a few other languages.
"""

from functools import cache

_STRONG = 2.2  # on VADER's scale, from -4 to 4
_MILD = 1.3

# Each language's strong blame, mild blame, mild praise and strong praise. An underscore joins a pair of words.
_WORDS = {
    "English": (
        """
        abysmal appalling arrogant atrocious bedbugs bland broken buggy burnt chaotic chewy cockroach cockroaches
        condescending cramped crashes deafening defective dingy dirty disorganised disorganized dismissive faulty
        filthy flavorless flavourless flimsy greasy grimy horrendous impolite inattentive incompetent inedible leaking
        leaky mediocre micromanagement mold moldy mould mouldy musty nepotism noisy nonexistent overcooked overcrowded
        overpriced overrated overworked rancid rude rudely rundown shabby smelly soggy stained stains stale subpar
        tasteless toxic unacceptable uncomfortable undercooked underpaid understaffed underwhelming unfriendly
        unhelpful unprofessional unreliable unresponsive unusable watery never_again not_worth rip_off run_down
        fell_apart let_down
        """,
        """
        average barely bugs cancelled canceled cold complained cracked crowded damp dated delay delayed delays drab
        dusty expensive forever forgot forgotten hardly inconsistent inconvenient itchy lacked lacking lacks limited
        loud lukewarm missing noise odor odour outdated pricey pricy refund refused rushed salty scratched slow slowly
        smell smelled smells smelt sticky stuffy tiny tired unfortunately waited worn a_bit a_little be_better
        been_better could_use do_better hard_to had_to needs_to should_be should_have way_too was_too were_too is_too
        are_too bit_too little_too far_too much_too too_small too_much too_long too_many nothing_special at_best
        no_one
        """,
        """
        affordable ample central close_to convenient conveniently cosy cozy crisp easy fast flexible fresh handy
        modern plenty prompt promptly quick quickly quiet reasonable reasonably reliable roomy smooth soft sturdy
        tender tidy walking_distance well_done come_back be_back go_back stay_again
        """,
        """
        accommodating attentive comfy courteous delicious exceptional flavorful flavourful hospitable immaculate
        impeccable knowledgeable knowledgable personable phenomenal polite professional recommend seamless spacious
        sparkling spotless spotlessly stunning tasty top_notch well_worth above_and second_to
        to_die
        """,
    ),
    "German": (
        """
        defekt dreckig enttäuschend enttäuscht enttäuschung furchtbar grauenhaft kaputt katastrophal katastrophe mies
        miserabel schimmel schlecht schlechte schlechter schlechtes schlimm schmutzig schrecklich unbequem
        unfreundlich unzufrieden überteuert
        """,
        "abgewohnt eng hellhörig kalt langsam laut leider lärm schade teuer veraltet",
        "günstig modern ruhig schnell zentral",
        """
        ausgezeichnet begeistert bequem empfehlen empfehlenswert fantastisch freundlich freundliche freundliches
        gemütlich großartig gut gute guten guter gutes herrlich hervorragend hilfsbereit klasse lecker nett perfekt
        prima sauber schön schöne schöner schönes super toll tolle toller tolles wunderbar wunderschön zufrieden
        """,
    ),
    "French": (
        """
        affreux bruyant bruyante cassé catastrophique déception décevant déçu déçue désagréable horrible inacceptable
        mauvais mauvaise médiocre nul sale sales vétuste
        """,
        "bruit cher dommage froid lent manque retard trop",
        "calme moderne pratique rapide",
        """
        accueillant agréable aimable beau belle bien bon bonne chaleureux confortable délicieux excellent excellente
        formidable génial impeccable magnifique merveilleux parfait parfaite propre recommande spacieuse super superbe
        sympathique
        """,
    ),
    "Spanish": (
        """
        decepcionante decepción desagradable fatal grosero horrible incómoda incómodo mal mala malo peor pésima pésimo
        roto ruidosa ruidoso sucia sucio terrible
        """,
        "caro demasiado falta frío lento retraso ruido viejo",
        "céntrico moderno rápido tranquilo",
        """
        agradable amable amables atento bien bonito buen buena bueno cómoda cómodo delicioso encantó estupendo
        excelente fantástico genial increíble limpia limpio maravilloso perfecta perfecto recomendable recomiendo
        """,
    ),
    "Italian": (
        "deludente deluso maleducato orribile pessima pessimo rotto rumoroso scadente scomodo scortese sporca sporco",
        "caro lento peccato purtroppo rumore troppo",
        "comodo veloce",
        "bella bello buona buono consiglio cordiale eccellente gentile ottima ottimo perfetta perfetto pulita pulito",
    ),
    "Portuguese": (
        "barulhento decepcionante desconfortável horrível mau péssima péssimo quebrado ruim suja sujo",
        "barulho caro demora falta lento",
        "rápido",
        "adorei atencioso boa bom confortável excelente limpo maravilhoso perfeito recomendo simpático ótima ótimo",
    ),
    "Dutch": (
        "kapot onvriendelijk slecht slechte teleurstellend verschrikkelijk vies vieze",
        "duur gehorig helaas jammer lawaai traag verouderd",
        "rustig snel",
        "aanrader fijn geweldig goed goede heerlijk lekker mooi mooie perfect prima schoon uitstekend vriendelijk",
    ),
    "Indonesian": (
        "buruk jelek kasar kecewa kotor mengecewakan parah rusak",
        "bau berisik lambat mahal sayang sempit",
        "cepat murah",
        "bagus baik bersih enak mantap membantu nyaman puas ramah",
    ),
}

# Words that VADER rates, but that in a review only name a thing or fill a gap.
_NEUTRAL = """
    ambiance care certainly charge course credit definitely dear energy entertainment feeling fitness free friend
    friends giving growth hand honestly hope interest join like limited low lower matter no number okay ok
    opportunities opportunity original party pay play please pretty promise promised relief respect safety save
    security share shared special support sure treat true trust united value want well wish yes benefit benefits
"""
NEGATIONS = """
    not no never without cannot cant didnt doesnt dont isnt wasnt werent wouldnt couldnt wont neither nor nothing lack
    hardly nicht kein keine keinen nie ohne pas jamais sans aucun aucune nunca sin ni non não niet geen tidak kurang
    bukan не нет
"""
# After a negation these praise, as in "couldn't be happier" and "can't beat".
UNDOING_A_NEGATION = "happier nicer friendlier better beat fault wait only forget"


def is_negation(word: str) -> bool:
    """Tell whether a word turns round the tone of the next few."""
    return word.endswith("n't") or word in _negations()


@cache
def _negations() -> frozenset[str]:
    return frozenset(NEGATIONS.split())


@cache
def valences(language: str) -> dict[str, float]:
    """Return the tone of a language's words and pairs of words, from -4 to 4."""
    scores = {}
    if language == "English":
        from vaderSentiment.vaderSentiment import SentimentIntensityAnalyzer

        scores = dict(SentimentIntensityAnalyzer().lexicon) | dict.fromkeys(_NEUTRAL.split(), 0.0)
    for words, valence in zip(_WORDS.get(language, [""] * 4), (-_STRONG, -_MILD, _MILD, _STRONG), strict=True):
        scores |= dict.fromkeys(words.split(), valence)
    return scores
