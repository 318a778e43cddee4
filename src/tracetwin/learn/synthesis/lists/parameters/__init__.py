"""Guesses at what each parameter of a list means. The list's recordings then test them."""

from tracetwin.learn.synthesis.lists.parameters.filters import field_filters
from tracetwin.learn.synthesis.lists.parameters.flags import flag_values, inert, wildcards
from tracetwin.learn.synthesis.lists.parameters.paging import cursors, ends, limits, offsets, page_numbers
from tracetwin.learn.synthesis.lists.parameters.searches import text_searches
from tracetwin.learn.synthesis.lists.parameters.usage import Proposer

OF_PAGES: tuple[Proposer, ...] = (limits, offsets, page_numbers, ends, cursors)
OF_ROWS: tuple[Proposer, ...] = (text_searches, field_filters, wildcards, flag_values, inert)
