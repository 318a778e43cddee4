"""Active learning: asking a live application what a recording left open.

chart      where a twin says that entities are read and written
limits     what the user allows
lab        the only way to the application, and every safety rule
survey     reads all collections
queries    tries their query parameters, through lists, filters and ordering
site       what the questions about writes share
forms      how a write is called
members    what a write may send
inventing  values for those members
bench      writes to one collection, each with the reads that show its effect
trust      when a write needs no read after it
trials     the questions about creates, updates and deletes
relations  the questions about references, children and actions
bulk       the questions about writes to several entities
documents  the questions about documents
questions  puts them in order, and turns doubts into more
rounds     asks them, builds again, and tidies up
"""

from tracetwin.live.explore.limits import Exclusion, Limits
from tracetwin.live.explore.rounds import Exploration, Explorer

__all__ = ["Exclusion", "Exploration", "Explorer", "Limits"]
