"""Words that tell schools and styles from people."""


def _words(text: str) -> frozenset[str]:
    return frozenset(text.split())


SCHOOLS = _words(
    """american anglo argentine australian austrian bavarian belgian bohemian bolognese brazilian
    british burgundian byzantine canadian castilian catalan chinese cretan croatian czech danish
    dutch egyptian emilian english ethiopian european ferrarese finnish flemish florentine franco
    french genoese german greek hispano hungarian indian iranian irish italian japanese korean
    lombard mexican milanese mughal neapolitan nepalese netherlandish norwegian ottoman persian
    peruvian polish portuguese rhenish roman romanian russian scottish sienese spanish swabian
    swedish swiss tibetan turkish tuscan tyrolean ukrainian umbrian valencian venetian welsh"""
)
ALSO_SURNAMES = _words("english french german irish lombard roman welsh")
SCHOOL_WORDS = _words(
    """north northern south southern east eastern west western central upper lower colonial school
    painter artist master or and possibly probably early mid late century c ca circa"""
)
NO_NAME = _words(
    """anon artistunknown painterunknown makerunknown notknown unattributed na nan none null tbd
    unknown notrecorded various unbekannt inconnu onbekend ignoto anonimo desconocido"""
)
STYLES = _words(
    """abstract abstractart abstractexpressionism academicism actionpainting analyticalcubism
    artdeco artinformel artnouveau artnouveaumodern baroque colorfieldpainting contemporaryrealism
    cubism dada earlyrenaissance expressionism fauvism futurism gothic highrenaissance
    impressionism mannerism mannerismlaterenaissance minimalism naiveart naiveartprimitivism
    neoclassicism newrealism northernrenaissance opart pointillism popart postimpressionism
    realism renaissance rococo romanticism surrealism symbolism syntheticcubism ukiyoe"""
)
"""Folded, and mostly as WikiArt names them."""
