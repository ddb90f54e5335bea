"""Stop words and word endings by language.

Four languages have lists here. Some thirty more get their words of grammar from the stop-words package, and statistics
alone keep their praise and blame out. Words on its lists that a review may be about are taken off them here.
"""

from dataclasses import dataclass
from functools import cache

from stop_words import AVAILABLE_LANGUAGES, get_stop_words


@dataclass(frozen=True)
class Language:
    """One language's word lists, each as a string with spaces between the words."""

    commonest: str  # of its stop words
    stop_words: str  # other words of grammar, and those that go with any subject
    sentiment_words: str  # mere praise and blame
    plurals: str
    other_endings: str = ""


LANGUAGES = {
    "English": Language(
        commonest="the and was were with this that they very but for not you have had to of it we is",
        stop_words="""
            a able about above absolutely across actually after again against ago all almost alone along already also
            although always am among an another any anybody anyone anything anyway anywhere apart apparently are aren't
            around as aside ask asked asking at available away back barely based be became because become been before
            behind being below beside besides between beyond bit both by came can can't cannot cant certainly chose come
            comes coming completely could couldn't couldnt course day days decided definitely did didn't didnt do does
            doesn't doesnt doing don't done dont down due during each eight either else elsewhere end ended enough
            especially etc even ever every everybody everyone everything everywhere except experience experiences
            extremely fact fairly far feel feeling feels felt few finally find first five found four friend friends from
            further future gave get gets getting give given gives giving go goes going gone got gotten guess hadn't half
            hardly has hasn't haven't having he her here hers highly him his honestly how however husband i i'd i'll i'm
            i've if im in include included includes including incredibly indeed inside instead into isn't isnt it's its
            itself ive just keep kept kind knew know last later least left less let like likely little look looked
            looking looks lot lots made mainly make makes making many may maybe me mean means might mine month months
            more most mostly much must my myself need needed needs neither never next nine no nobody none nor nothing
            now number off offer offered offering offers often on once one ones only onto or other others otherwise our
            ours ourselves out over overall own par part particularly people per perhaps place places plus pretty
            previous probably provide provided provides put quite rather read reading really recently recommend
            recommendation recommended recommending return returned returning review reviewer reviewers reviews right
            said same saw say saying says second see seem seemed seems seen seven several she should shouldn't simply
            since six so some somebody someone something sometimes somewhat somewhere soon sort spent standard star
            stars stay stayed staying stays still sub such supposed sure take taken takes taking tell ten than that's
            thats their them themselves then there there's therefore these they're thing things think third those though
            thought three through throughout thus time times today told too took totally toward towards tried trip truly
            try trying twice two under unfortunately unless until up upon us use used using usual usually via visit
            visited visiting visits want wanted wants wasn't wasnt way we'd we'll we're we've week weeks well went
            weren't what whatever when whenever where whether which while whilst who whole whom whose why wife will
            within without won't would wouldn't wouldnt year years yes yet you'll you're you've your yourself
        """,
        sentiment_words="""
            abysmal adequate amazing amazingly appalling atrocious average avoid awesome awful bad badly beautiful
            beautifully best better brilliant complain complaint complaints crap decent delighted delightful disappoint
            disappointed disappointing disappointment disaster disgrace disgraceful disgusting dislike disliked dreadful
            enjoy enjoyable enjoyed enjoying excellent exceptional expect expectation expectations expected fabulous
            fantastic favorite favourite fine glad good gorgeous great happy hate hated highlight horrendous horrible
            horrid ideal impressed impressive incredible issue issues liked lousy love loved lovely loves magnificent
            marvellous marvelous mediocre negative nice nicely nicer nicest nightmare notch ok okay outstanding pathetic
            perfect perfectly phenomenal pleasant pleasantly pleased pleasure poor poorly positive problem problems
            ridiculous rubbish sad satisfactory satisfied shame shocking splendid stunning super superb terrible
            terribly terrific thank thanks unacceptable unhappy unpleasant useless wonderful wonderfully worse worst wow
            wrong
        """,
        plurals="s es",
        other_endings="d ed ing",
    ),
    "German": Language(
        commonest="der die das und ist war nicht sehr mit ein eine wir ich zu für",
        stop_words="""
            ab aber absolut alle allem allen aller allerdings alles als also am an andere anderen auch auf aufenthalt
            aus bei beim bereits besonders bin bis bisschen da dabei dafür damit dann dass dazu daß dem den denn des
            dessen dich dies diese diesem diesen dieser dieses doch dort drei du durch echt eher eigentlich einem einen
            einer eines einfach einige einmal empfehlen empfehlenswert er erfahrung erlebnis erst es etwas euch fand
            fanden fast gab ganz ganze gar gegen geht gern gerne gewesen gibt ging habe haben hat hatte hatten hier ihm
            ihn ihr ihre im immer in ins insgesamt ja jede jeden jeder jedoch jetzt kam kamen kann kaum kein keine
            keinen kommen kommt konnte konnten können leider mal man mehr mein meine meinem meinen meiner mich mir muss
            musste mussten nach nichts nie niemand noch nun nur ob oder oft ohne recht schon sehen sein seine seit sich
            sie sind so sogar sollte sonst sowie tag tage total um uns unser unsere unserem unseren unserer unter viel
            viele vom von vor waren warum was wegen weil wenig wenn wer werde werden wie wieder wird wirklich wo wurde
            wurden würde ziemlich zum zur zwar zwei über überhaupt
        """,
        sentiment_words="""
            ausgezeichnet begeistert besser bestens enttäuschend enttäuscht enttäuschung fantastisch furchtbar gefallen
            grauenhaft großartig gut gute guten guter gutes herrlich hervorragend katastrophal katastrophe klasse mies
            miserabel ok okay ordnung perfekt prima schade schlecht schlechte schlechter schlimm schrecklich schön
            schöne schöner schönes super toll tolle toller tolles top unzufrieden wunderbar wunderschön zufrieden
        """,
        plurals="e en n s",
        other_endings="er es em t te ten",
    ),
    "French": Language(
        commonest="le la les et est très des une nous pas pour du dans était",
        stop_words="""
            a ai alors après assez au aussi autre aux avait avec avions avoir avons beaucoup bien c'est c'était car ce
            cela ces cet cette chez comme de depuis deux donc elle en encore entre eu faire fait fois il ils j'ai jamais
            je leur lui ma mais me mes moins mon même ne ni nos notre on ont ou où par peu peut plus quand que qui
            recommande rien sa sans se ses si son sont sous suis sur séjour tous tout toute trop un vous vraiment y à
            étaient été être
        """,
        sentiment_words="""
            affreux agréable beau belle bon bonne catastrophique décevant déçu déçue excellent excellente formidable
            génial horrible magnifique mauvais mauvaise merveilleux nul parfait parfaite super superbe terrible
        """,
        plurals="s x",
        other_endings="e es",
    ),
    "Spanish": Language(
        commonest="el la los las que muy con una para por del es y pero",
        stop_words="""
            a al algo aunque bastante cada como cuando de desde donde dos en entre era eran esa ese eso esta estaba
            estaban estancia este esto está están experiencia fue fueron ha había han hasta hay le les lo me mi mucha
            mucho más nada ni no nos nosotros nuestra nuestro nunca o poco porque recomiendo se ser si siempre sin sobre
            solo son su sus también tan tiene toda todo todos un ya yo
        """,
        sentiment_words="""
            bien buen buena bueno decepcionante estupendo excelente fantástico fatal genial horrible increíble mal mala
            malo maravilloso mejor peor perfecta perfecto pésima pésimo terrible
        """,
        plurals="s es",
    ),
}

# Words in the stop-words package's lists that name a subject, such as value, time, work, staff and noise.
_CONTENT_WORDS = {
    "Bulgarian": "автентичен време евтин екип живот лесен мек мокър",
    "Czech": "chuti design email",
    "Finnish": "aika ajan apu koko",
    "Hindi": "घर",
    "Italian": "comprare gente lavoro persone",
    "Korean": "시간",
    "Malaysian": "orang",
    "Persian": "جا راه زمان مردم",
    "Portuguese": "caminho cara corrente desligado horas ligado povo quieto tempo trabalhar trabalho valor",
    "Russian": "времени время жизнь люди человек",
    "Swedish": "långsam långsammare långsammast långsamt",
    "Ukrainian": "життя люди людина час часу",
    "Vietnamese": "ăn giờ khách người nhà nước việc",
}


@dataclass(frozen=True)
class WordRules:
    """The stop words and word endings of all the languages in one corpus."""

    no_theme: frozenset[str]  # the stop words, with mere praise and blame
    plurals: list[str]
    endings: list[str]  # the plurals among them


@cache
def telltale_words() -> dict[str, frozenset[str]]:
    """Return each language's words of grammar, English first."""
    names = dict.fromkeys([*LANGUAGES, *(name.capitalize() for name in AVAILABLE_LANGUAGES)])
    languages = {name: LANGUAGES.get(name) or _from_stop_words(name) for name in names}
    return {name: frozenset(f"{words.commonest} {words.stop_words}".split()) for name, words in languages.items()}


def word_rules(names: list[str]) -> WordRules:
    """Combine the stop words and word endings of these languages."""
    stop_words = set()
    plurals = []
    endings = []
    for name in names:
        language = LANGUAGES.get(name) or _from_stop_words(name)
        stop_words |= set(f"{language.commonest} {language.stop_words} {language.sentiment_words}".split())
        plurals += language.plurals.split()
        endings += f"{language.plurals} {language.other_endings}".split()
    return WordRules(frozenset(stop_words), plurals, endings)


def _from_stop_words(name: str) -> Language:
    """Describe a language by the stop-words package's list. Phrases are left out: their words may have meaning."""
    listed = [entry for entry in get_stop_words(name.lower()) if len(entry.split()) == 1]
    content_words = _CONTENT_WORDS.get(name, "").split()
    grammar = [word for word in listed if word not in content_words]
    return Language(commonest="", stop_words=" ".join(grammar), sentiment_words="", plurals="")
