"""What names suggest, and what explanations cost.

A name makes a reading cheaper or dearer. Only the recorded values accept or reject it.
"""

import re
from typing import ClassVar

from tracetwin.values.text import stems, words


class Cost:
    """Of each way to explain a value, before what its evidence lacks. The cheapest that fits is served."""

    KEPT = 0
    OTHER_VIEW = 0
    PER_RESPONSE = 0
    TOTAL = 1
    ANCESTRY = 1
    ECHO = 2
    PAGE = 2
    COUNT = 2
    SUM = 3
    CHILDREN = 3
    NAMED_MEMBER = 4
    WHEN_PAGED = 4
    ENTITY_TAG = 4
    VALUES_IN_USE = 4
    COUNT_IN_A_REPLY = 5
    COPY = 6
    LINK = 8
    RESOLVED_NAME = 9
    FUNCTION = 10
    # A generated value may look at the recording, so it fits easily, and comes after what the call gives.
    ID = 16
    CLOCK = 17
    CHANGE = 18
    COUNTER = 20
    RANDOM = 22
    DIGEST = 22
    ARITHMETIC = 22
    PAGE_GUESS = 22  # beyond that of a figure which its name suggests
    TEMPLATE = 24
    SPLICE = 25
    TABLE = 26
    KEYED = 28
    MERGE = 28
    LOOP = 29
    BANDS = 29
    BLANK = 30
    ENTRY = 31
    STRUCTURE = 32
    SIBLING = 33
    CONSTANT = 34
    REAL_CHANGE = 35
    ADJUSTED_ECHO = 36
    CONDITION = 37
    SWITCH = 38
    ACTION = 40
    USUAL = 40
    CONSTANT_IN_A_FORMULA = 41
    UNEXPLAINED = 50


class ListCost:
    """Of the parts of a list. Those of orders are about bits."""

    WRONG_CALL = 1000
    WRONG_ROW = 50
    UNSEEN_ROWS = 3  # for a page that stands where it does only if some rows were never shown

    NAME_APART = 3  # for each step from a parameter's name to its field's
    OPAQUE_CURSOR = 4
    DEFAULT = 5  # a filter that applies when nothing is sent
    DEFAULT_MARGIN = 1
    ROUND_SIZE = 8
    LOOSE_NAME = 14  # as `first` is for a size, where no page was full
    BOUND_OF_ANY_TIME = 16  # as `since` and `until` are, which name no field
    NO_EFFECT = 20
    UNNAMED = 40  # a reading that no name suggests
    FLAG = 43
    UNNAMED_SEARCH = 45

    ORDER_MARGIN = 2
    BY_PLACE = -0.5
    BY_CHANGE = 1
    BY_PRIORITY = 2
    BY_TITLE = 4
    BY_TIME = 5
    BY_ANOTHER_FIELD = 12
    BACKWARDS = 4
    TREE = 6
    BY_LAST_WRITE = 8
    LOOSE_TIES = 20
    MOST_BITS = 7  # seeds are often written in the order of some field, so more chance than this is no case
    AGAINST_AGE = 3  # times as much, where the ids or times of creation are in another order
    COLLATIONS = (0, 1.1, 1.2, 1.3, 5, 6)  # two departures from the cheapest make no rival
    DENIED = 10.0  # a collation that some list of the application does not stand in
    NULLS_HIGH = 1.5


MARGIN = 0.5  # readings this close to the cheapest are its rivals
STEP = 1  # for each further function, and for one that is not common
SHORTFALL = 60  # for each unit of evidence that a reading lacks; half a unit puts a copy behind a constant


class StructureCost:
    """Of each part of a structure, counted in values: 1 is a value in an answer that nothing predicts."""

    FAMILIAR_VALUE = 0.25  # one that the same field has held before
    MISSING_FIELD = 2.0  # a field that a whole list lacks, though others of its route have it
    UNCAUSED_CHANGE = 1.0  # a field that changed with no write to its entity, on top of its new value
    UNCAUSED_ENTITY = 3.0  # an entity that came or went with no write to it
    IDLE_WRITE = 2.0  # a write that no read shows to have done anything
    PHANTOM_ENTITY = 1.0  # an entity that only writes mention
    UNKNOWN_SCOPE = 3.0  # a read that shows entities, and not which parameter they lie under
    ROUTE = 1.0
    TYPE = 3.0
    FIELD = 0.5
    OVERRULED_CALL = 0.1  # for each call concerned, since more calls make more coincidences
    OVERRULED_DEFAULT = 2.0  # so that one coincidence does not outweigh what methods and names say


class Search:
    """Trying another target for a write prices only the types concerned. Any other trial lays out all the
    reads again, so those are rationed by the size of the capture and not by the clock: a build is repeatable.
    """

    EXCHANGES_TO_SPEND = 3000
    MIN_TRIALS = 4
    SHARE_OF_WRITES = 0.4  # of a route's calls must be unexplained to put it in doubt
    ROUNDS = 2  # a pick may bring new choices with it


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
    LAW = 3.0  # for a length or a sum that its name speaks for
    UNNAMED_LAW = 6.0
    UNNAMED_TIME = 18.0  # sample data makes a parent in the same second as its first child
    IMPLAUSIBLE = 1000.0
    # With the same name, a related one, and any other. The small numbers that entities hold meet often, any
    # two sequences of ids run side by side, and what was written in the same second has the same time.
    OF_AN_INPUT: ClassVar = {
        "sent": (0, SAME_NAME, 0),
        "own text": (0, RELATED_NAME, 0),
        "own number": (0, UNNAMED_LAW, UNNAMED_LAW),
        "own id": (0, TWO_VALUES, IMPLAUSIBLE),
        "own time": (0, IMPLAUSIBLE, IMPLAUSIBLE),
        "another's text": (SAME_NAME, RELATED_NAME, 0),
        "another's number": (TWO_VALUES, 2.5, UNNAMED_LAW),
        "another's id": (SAME_NAME, TWO_VALUES, IMPLAUSIBLE),
        "another's time": (IMPLAUSIBLE, IMPLAUSIBLE, IMPLAUSIBLE),
        "another's time in a formula": (UNNAMED_LAW, IMPLAUSIBLE, IMPLAUSIBLE),
        "time in an answer": (0, SAME_NAME, 0),
    }
    # Arithmetic needs the sum of these for its parts.
    OPERAND = 1.25
    DISTANT = 0.5  # more, for another entity's number, a state, or a division
    OPERATION = 0.5
    DIGIT = 0.75  # for a constant, and again for each of its digits
    PERIOD = 2.5
    ROUNDING = 2.0
    RATE_BITS = 5.0  # for each entity whose rate or period is that of another with other numbers
    TABLE_BITS = 9.0  # one table in 500 fits so well by chance


RIGHT_FOR_EACH_WRONG = 5  # held entities, since later writes may have changed some
EXAMPLES_FOR_A_SLIP = 40  # a formula over other rows may miss one in so many
SMALL_NUMBER = 100
LONG_TEXT = 8
ENOUGH_VALUES = 3  # to tell a law from a coincidence, where no name helps
ENOUGH_ENTITIES = 6  # likewise, for a number as small as a depth
ENOUGH_TO_RISE = 5  # ids that are in order
FEW_STATES = 6  # a field with more values is no status
MOST_STATES = 9  # that a count may choose among
FEW_ENTITIES = 4
BEYOND_CHANCE = 12  # the orders that arrays could have stood in, for their being sorted to count
SAMPLE = 50  # of rows or calls, where more would only take time


def _words(text: str) -> frozenset[str]:
    return frozenset(text.split())


# Of routes and types.
READING_WORDS = _words("""
    filter search query count list find get paginate lookup fetch read info show view browse history
    stats aggregate describe scan detail
    """)
WRITING_WORDS = _words(
    "create add new update set edit delete remove save send mark run start import insert put"
)
PLAIN_VERBS = _words("get list info all fetch show describe")
FINDING_VERBS = PLAIN_VERBS | _words("search find")
REMOVING_WORDS = _words("delete remove destroy purge")
CHANGING_WORDS = REMOVING_WORDS | _words("update edit set modify patch rename")
ID_NAMES = ("id", "uuid", "pk", "uid", "guid", "sid", "gid")
NAME_NAMES = ("number", "key", "slug", "name", "login", "username", "code", "path")
EQUALS_PREFIX = "eq."
SECOND_KEYS = _words("version revision namespace")
LIST_NAMES = _words("data result item row record list value entry hit node")
PAYLOAD_NAMES = ("data", "result")
SELF_LINKS = (
    "/url",
    "/self",
    "/href",
    "/uri",
    "/id",
    "/@id",
    "/@odata.id",
    "/selfLink",
    "/self_link",
    "/resource_uri",
    "/links/self",
    "/links/self/href",
    "/_links/self",
    "/_links/self/href",
)
FIELD_HOLDERS = ("attributes", "fields", "properties")
MOST_BESIDE_A_HOLDER = 7  # members; with more, one of such a name is just another field
MOST_ENVELOPE_DEPTH = 3
MOST_ENVELOPE_LEAVES = 40
SHARE_OF_AN_ENVELOPE = 0.9  # of all answers have its members, and not an entity's own status
SHARE_ALIKE = 0.7  # of the fields of two objects with one id, for them to be one entity
SHARE_ALIKE_IF_RANDOM = 0.5
MOST_TABLES = 12  # under one parameter, that may each be a route
LONG_TOKEN = 10
LONGEST_LINK = 500  # a longer text is content
# Of each of these, more would only take time.
MOST_OPTIONS = 8
MOST_TARGETS = 12
MOST_ARGUMENTS = 12
MOST_IDS_TRIED = 3
MOST_PLACES = 20
MOST_VERSIONS = 6
SAMPLE_OF_ENTITIES = 300
MOST_SUSPECTS = 200
NEARBY = 8  # the reads or writes of an entity that are compared, either side of another
NEARBY_EXCHANGES = 40  # that may have run at the same time
KEY_NAMES = _words("name slug key code username login")  # by which a field may refer to an entity
REFERENCE_ENDINGS = KEY_NAMES | _words("id ids uuid ref to")
ROLES = _words("author owner assignee assigned creator reporter reviewer manager by")
PEOPLE = _words("user people person member")
TYPE_MARKERS = _words("type typename kind class object collection")
OUTCOME_NAMES = _words("ok success succeeded status code errcode errno ret rc")
NOT_FOUND = re.compile(r"not ?found|does ?not ?exist|no ?such", re.IGNORECASE)

# Of values.
COMMON_FUNCTIONS = frozenset({"as a slug", "trimmed", "in lower case", "in upper case"})
UNIT_FACTORS = (60, 100, 1000, 1024, 3600, 0.01, 0.001)
ROUNDING_STEPS = (5, 10, 25, 50, 100)  # of a number's last decimal place
MONTH = 2_629_746 * 10**9  # on average, in nanoseconds
PIECE_SEPARATORS = "@/.:"
ARRAY_SEPARATORS = (", ", ",", " ", ";", "\n")
DIGEST_SEPARATORS = ("", ":", "|", "\n")
PATH_SEPARATORS = ("/", " / ", " > ", ".", ":", "::", "\\", " - ", " » ", ",", "-")

SLUG = _words("slug")
MADE_ONCE = _words("slug code handle login username sku")  # others rely on these, so a rename may spare them
COUNT = _words("count counter total num number n nb item size")
LENGTH = _words("count total length num")
TEXT_SIZE = _words("size length len byte char character word")
TOTAL = _words("count total length num result found deleted updated affected changed inserted removed")
PRIMARY = _words("default primary first main")
EXTREME = _words("last latest newest recent first earliest oldest next")
DERIVED = _words("total balance remaining left available due outstanding net")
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
EDIT_ROUTE = EDITING | _words("edit json")
EDITOR = _words("by user")
TITLE = _words("name title")
PAGINATION = _words("page pagination")
FLAG_VERB = _words("is has")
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
    "the number of entities on the page": "per|size",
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
NULL_ON_AN_EMPTY_PAGE = _words("from to")
PAGE_CONTROLS = _words("links pages pager paging pagination")
ADDRESS = _words("href url uri link")
LINK_ORDERS = (
    ("next", "last", "first", "prev"),
    ("first", "prev", "next", "last"),
    ("prev", "next", "last", "first"),
)

# Of writes: what a body needs, and what stands for a member that is left out.
ESSENTIAL = _words("subject email mail login key path url amount price")
MAIN_TEXT = _words("content body text message")  # essential where there is no title
ORDINAL = _words("position order rank priority index number")
# Where an entity's life starts, the likeliest first.
FIRST_STATES = ("default", "draft", "new", "open", "todo", "active", "none", "normal")
ON_BY_DEFAULT = _words("active activated enabled visible")
# A candidate for a default scores its share of the entities held. A first state gets 1 more.
NEUTRAL_DEFAULT = 0.25  # and 0, 1 or an unset flag this much
SURE_DEFAULT_LEAD = 0.4  # over the next best: 2 of 3 is too few for a word, and enough for an unset flag
STORED_FOR_EACH_ALTERED = 4  # fields, for an application to count as storing what it is sent
EDIT_VERBS = _words("update edit patch modify save upsert")
# Last words of the names of fields that a caller may not set, or that may be stored otherwise than sent.
READ_ONLY = _words("""
    id uuid count counter total size hash digest version at on date time by password secret token
    verified confirmed approved paid deleted
    """)
FIXED_AT_CREATION = _words("type kind owner author")
MOVED_BY_WRITES = _words("rev revision version etag modify modified updated")
LOCK = _words("cas rev revision version etag index seq lock match")
BATCH_SUCCESS = ("success", "result", "data", "body")

# Of answers.
# A client acts on these, so one that no rule explains cannot just be left out.
VITAL_HEADER = _words("location link total count next page range")
# These describe one moment, so a recorded one would go stale.
TRANSIENT_HEADER = _words("etag modified index remaining reset expire time id age")
SUMMARY = _words("count total stat statistic summary search recent activity")

# Of constraints, and of the errors that speak for each kind.
MAIN_TEXT_NAMES = ("subject", "summary", "label", "text", "message")
CATEGORY = _words("""
    status state type kind role visibility priority severity level mode algorithm strategy policy format
    action effect protocol
    """)
GRANT = _words("actions scopes permissions events capabilities")
# Many texts have these forms by chance, so the member's name must speak for them.
NAMED_FORMATS = {
    "a colour": _words("color colour"),
    "a slug": SLUG,
    "in upper case": _words("code key sku symbol currency country"),
    "in lower case": _words("slug email username login"),
    "a number or a flag": frozenset[str](),
}
REQUIRED_CUES = _words("required missing blank empty provide must set")
BLANK_CUES = _words("blank empty required short least")
TYPE_CUES = _words("type integer number string boolean array list null expected")
FORMAT_CUES = _words("valid invalid format match pattern parse malformed")
CHOICE_CUES = _words("choice one valid invalid enum allowed included unknown")
BOUND_CUES = _words("""
    greater less least most minimum maximum range positive negative long short length character exceed
    between above below
    """)
SUPPLY_CUES = _words("""
    insufficient enough available left remaining fund balance stock capacity seat credit budget quota
    """)
CHARACTER_CUES = _words("valid invalid character match pattern regex letter contain")
UNIQUE_NAMES = _words("name slug email username login handle key code sku identifier isbn")
START = _words("start starts begin from since")
END = _words("end ends to until")
# Of the actions that end a life cycle, from whichever state.
ENDING = _words("cancel withdraw archive retire close reject void abort revoke suspend stop fail delete")
PHASE = _words("status state stage phase")
REFERENCE_KEYS = (
    "/name",
    "/slug",
    "/login",
    "/username",
)  # by which a body may name an entity, beside its id
DUPLICATE_CUES = _words("exist already taken duplicate unique conflict use")
REFERENCE_CUES = _words("found exist unknown invalid related foreign such")
STALE_CUES = _words("conflict modified stale precondition version revision match")
EXISTS_CUES = _words("precondition modified exist")
PHASE_CUES = _words("already cannot only state status locked while")
# An error's own members. A field of the same name is not what they speak of.
ERROR_ENVELOPE = _words("code status message error errors detail details type title")
ERROR_CODE = _words("code status errno")
ERROR_ECHO = _words("body input request")
VERSION = _words("version revision rev")
IDENTIFYING = _words("id name slug key")

# Of lists and their parameters.
STATUS = _words("status state")
HIDING = _words("archived deleted trashed hidden removed discarded")
SHOWN_STATES = _words("open opened publish published approved")
PLACE = _words("position order rank weight priority")
ONLY_FOR_SORTING = PLACE - {"order", "priority"}  # those two have other uses as well
LIST_TOTAL = _words("total count found hits totalcount")
NOT_A_LIST_TOTAL = _words("page pages ratelimit time unread")
DIRECTIONS = (
    ("asc", "desc"),
    ("ascending", "descending"),
    ("a", "d"),
    ("forward", "backward"),
    ("f", "b"),
    ("up", "down"),
)
CREATION_WORDS = _words("created create creation inserted added")
CHANGE_WORDS = _words("updated update modified modify changed edited")
PROOFS_PER_EXCEPTION = 3  # of fields that filter or sort by name, for each that does not, if others are to
LIFTING = _words("include with show all")
HOLDS_TERMS = _words("filter filters where jql filterby conditions selector labelselector fieldselector")
NULL_TEST = _words("null isnull empty isempty exists missing")
_BOUNDS = {
    "gte": "lte",
    "ge": "le",
    "gt": "lt",
    "min": "max",
    "from": "to",
    "after": "before",
    "since": "until",
}
OTHER_BOUND = _BOUNDS | {upper: lower for lower, upper in _BOUNDS.items()}
# A language of terms that has one of these has the others.
TEXT_OPERATORS = (("co", "sw", "ew"), ("contains", "startswith", "endswith"))
MORE = _words("more next truncated")
NEXT = _words("next nexttoken nextlink")
OF_PAGES = _words("next pages totalpages more")
USUAL_PAGE_SIZES = (10, 20, 25, 30, 50, 100)
SET_OPERATOR = _words("in any all nin")
NOT_SEARCHED = _words("status state type kind mode format")
PROSE = _words("description body content text excerpt snippet note notes")
SELECTION = _words("fields select columns only attributes properties projection")
OMISSION = _words("omit exclude excluded without")
SIZE_NAMES = _words("size perpage pagesize pagelen itemsperpage hitsperpage")
LIMIT_NAMES = SIZE_NAMES | {"limit", "pagelimit", "maxresults", "take", "top"}
LOOSE_LIMIT_NAMES = _words("count max first rows num n per length")
OFFSET_NAMES = _words("offset start skip startat startindex from")
PAGE_NAMES = _words("page p pagenumber pagenum pageno pageindex currentpage")
ANY_VALUE = _words("all any * null {}") | {""}  # these seldom mean what a parameter's other values do
LISTS_PER_EXCEPTION = 20  # that stand in the usual order, for each that may not
TELLING_ID_LENGTH = 5  # a shorter id stands inside a token by chance
SAFE_PAGE_SIZES = (10, 100)  # taken to be allowed, unless one as small was turned down
FEW_ROWS = 2  # these differ from a row that a list lacks in many ways, and any could be the cause
NO_LIMIT = _words("-1 0 all")
CURSOR_PARAMETER = _words("cursor token after marker continue continuation next bookmark")
OFFSET_IN_A_CURSOR = _words("offset skip start o arrayconnection")
NOT_A_CURSOR = _words("access auth api created updated modified date time csrf")


def suggests(name: str, vocabulary: frozenset[str]) -> bool:
    return not (vocabulary.isdisjoint(stems(name)) and vocabulary.isdisjoint(words(name)))


def has_word(name: str, vocabulary: frozenset[str]) -> bool:
    return not vocabulary.isdisjoint(words(name))


def has_word_starting(name: str, starts: tuple[str, ...]) -> bool:
    return any(word.startswith(starts) for word in words(name))


def is_page_number(name: str) -> bool:
    """As `page`, `/body/pageNo` and `page[number]` are."""
    return any("".join(words(name)[-count:]) in PAGE_NAMES for count in (1, 2)) and "per" not in words(name)


def is_creation_time(name: str) -> bool:
    return has_word_starting(name, CREATION)
