"""What names suggest, and what explanations cost.

A name makes a reading cheaper or dearer. Only the recorded values accept or reject it.
"""

from enum import IntEnum

from tracetwin.values.text import stems, words


class Cost(IntEnum):
    """Of each way to explain a value, before what its evidence lacks. The cheapest that fits is served."""

    KEPT = 0
    ECHO = 2
    PAGE = 3
    NAMED_MEMBER = 4
    AGGREGATE = 5
    COPY = 6
    LINK = 8
    FUNCTION = 10
    # A generated value may look at the recording, so it fits easily and comes after all that is computed.
    ID = 16
    CLOCK = 17
    CHANGE = 18
    COUNTER = 20
    RANDOM = 22
    TEMPLATE = 24
    ARITHMETIC = 25
    TABLE = 26
    MERGE = 28
    LOOP = 29
    NULLABLE = 30
    ENTRY = 31
    STRUCTURE = 32
    CONSTANT = 34
    CONDITION = 36
    SWITCH = 38
    USUAL = 40
    UNEXPLAINED = 50


MARGIN = 0.5  # readings this close to the cheapest are its rivals
STEP = 1  # for each further function, and for one that is not common
SHORTFALL = 60  # for each unit of evidence that a reading lacks; half a unit puts a copy behind a constant


class Evidence:
    """How much each distinct value says against a match by chance."""

    FLAG = 0.5
    SMALL_NUMBER = 1.0
    SHORT = 1.5
    LONG = 3.0


class Need:
    """How much evidence it takes to believe that a value comes from a source."""

    SAME_NAME = 0.5  # one value that is not empty
    RELATED_NAME = 1.0
    CHANGED_TEXT = 1.5  # a text that matches after a function seldom does so by chance
    TWO_VALUES = 2.0
    UNRELATED = 3.0  # a long text, two short ones, or three small numbers
    STORED_NUMBER = 3.0  # more, since the small numbers that entities hold meet often
    IMPLAUSIBLE = 1000.0


SMALL_NUMBER = 100
LONG_TEXT = 8
ENOUGH_VALUES = 3  # to tell a law from a coincidence, where no name helps
ENOUGH_ENTITIES = 6  # likewise, for a number as small as a depth
ENOUGH_TO_RISE = 5  # ids that are in order
FEW_STATES = 6  # a field with more values is no status
FEW_ENTITIES = 4
BEYOND_CHANCE = 12  # the orders that arrays could have stood in, for their being sorted to count
SAMPLE = 50  # of rows or calls, where more would only take time


def _words(text: str) -> frozenset[str]:
    return frozenset(text.split())


COMMON_FUNCTIONS = frozenset({"as a slug", "trimmed", "in lower case", "in upper case"})
UNIT_FACTORS = (60, 100, 1000, 1024, 3600, 0.01, 0.001)
PIECE_SEPARATORS = "@/.:"
ARRAY_SEPARATORS = (", ", ",", " ", ";", "\n")
DIGEST_SEPARATORS = ("", ":", "|", "\n")
PATH_SEPARATORS = ("/", " / ", " > ", ".", ":", "::", "\\", " - ", " » ", ",", "-")

SLUG = _words("slug")
COUNT = _words("count counter total num number n nb item size")
LENGTH = _words("count total length num")
TEXT_SIZE = _words("size length len byte char character word")
TOTAL = _words("count total length num result found deleted updated affected")
SUM = ("total", "sum")
PAGE = _words("page totalpage limit")
SETTING = _words("id max min limit per default for")
CHILD = _words("child children reply sub descendant")
DEPENDENT = _words("dependent related child reference object record item")
DEPTH = _words("depth level generation tier indent")
NEGATIONS = ("un", "in", "non", "not")
CAPTION = _words("name label display text title description code color icon")
# Applications join these in when they read. A price or an address is more often kept as it stood.
LABEL = _words("name title slug label id key")
STATE = _words("state status stage phase active enabled")
PERSONAL = _words("password passphrase secret username login")
DELETING = _words("delete remove destroy")
EDITING = _words("updated modified changed edited update last")
REVISION = _words("index revision rev version seq generation txid")
TICKET = _words("task job operation update")  # of the number that queued work is given
DIGEST = _words("hash digest checksum signature sha md")
SALTED = _words("password secret salted")
KEY = _words("key secret token")
FIXED_ID = _words("id uuid number")

# Starts of words.
CREATION = ("creat", "add", "insert", "join", "regist", "born")
EVENT = ("start", "begin", "due", "open", "issued", "received", "sent", "since", "first")
CHANGE = ("updat", "modif", "chang", "edit", "touch", "last")
TIMING = ("took", "elapsed", "processingtime", "executiontime", "searchtime", "querytime", "qtime")
CURSOR = ("next", "cursor", "token", "after", "continu")

# The names that suggest each figure of a page, where the recording shows only one value.
PAGE_FIGURES = {
    "whether there is a next page": "more|next|truncated",
    "whether there is a page before": "prev|previous",
    "whether it is the last page": "last",
    "whether it is the first page": "first",
    "whether the page is empty": "empty",
    "the next page's number": "next",
    "the previous page's number": "prev|previous",
    "the next page's offset": "next",
    "the previous page's offset": "prev|previous",
    "the size of a page": "limit|size|per|perpage|pagesize|max",
    "the number of pages": "pages|totalpages|page count|last page",
    "the number of pages, or 1": "pages|totalpages|page count|last page",
    "the page's number": "page|number",
    "the page's number from 0": "page|number",
    "the offset": "offset|start|skip|from",
    "the first entity's place": "start|from",
    "the offset from 1": "start|from",
    "the last entity's place": "end|to",
    "the offset of the page's end": "end|to",
    "the number of entities after the page": "remaining|left",
}
LINK_ORDERS = (
    ("next", "last", "first", "prev"),
    ("first", "prev", "next", "last"),
    ("prev", "next", "last", "first"),
)


def suggests(name: str, vocabulary: frozenset[str]) -> bool:
    return not (vocabulary.isdisjoint(stems(name)) and vocabulary.isdisjoint(words(name)))


def has_word_starting(name: str, starts: tuple[str, ...]) -> bool:
    return any(word.startswith(starts) for word in words(name))


def is_creation_time(name: str) -> bool:
    return has_word_starting(name, CREATION)
