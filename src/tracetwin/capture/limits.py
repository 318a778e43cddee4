"""Limits on the parts of a recording. Those on the whole are in `values.limits`."""

from tracetwin.values.limits import MIB

MAX_ENTRIES = 2_000_000  # pages and assets included
MAX_ENTRY_BYTES = 128 * MIB
MAX_BODY_BYTES = 32 * MIB

# Deflate reaches about 1,000 to 1 on a run of one byte. Below the floor, no ratio can do harm.
MAX_EXPANSION = 300
EXPANSION_FLOOR_BYTES = 32 * MIB
