"""The words that rank readings of a capture, and what each part of a reading costs.

A word only puts an option first. The search takes another option wherever the capture is cheaper with it.
"""

import re

READING_WORDS = frozenset(
    """
    filter search query count list find get paginate lookup fetch read info show view browse history
    stats aggregate describe scan detail
    """.split()
)
WRITING_WORDS = frozenset(
    """
    create add new update set edit delete remove save send mark run start import insert put
    """.split()
)
PLAIN_VERBS = frozenset({"get", "list", "info", "all", "fetch", "show", "describe"})
REMOVING_WORDS = frozenset({"delete", "remove", "destroy", "purge"})
CHANGING_WORDS = REMOVING_WORDS | {"update", "edit", "set", "modify", "patch", "rename"}

ID_NAMES = ("id", "uuid", "pk", "uid", "guid", "sid", "gid")
NAME_NAMES = ("number", "key", "slug", "name", "login", "username", "code", "path")
SECOND_KEYS = frozenset({"version", "revision", "namespace"})

LIST_NAMES = frozenset({"data", "result", "item", "row", "record", "list", "value", "entry", "hit", "node"})
PAYLOAD_NAMES = ("data", "result")
OUTCOME_NAMES = frozenset({"ok", "success", "succeeded", "status", "code", "errcode", "errno", "ret", "rc"})
NOT_FOUND = re.compile(r"not ?found|does ?not ?exist|no ?such", re.IGNORECASE)

# Costs are counted in values: 1 is a value in an answer that nothing predicts.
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
OVERRULED_DEFAULT = 2.0  # so that one coincidence does not outweigh what methods and names say
