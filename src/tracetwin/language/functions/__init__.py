"""The functions that `Apply` can name. Each is pure, so the learner can try it on recorded values.

A twin file stores a function by its name, so renaming one needs a migration.
"""

from tracetwin.language.functions import arrays, numbers, texts, times

FUNCTIONS = texts.FUNCTIONS | times.FUNCTIONS | numbers.FUNCTIONS | arrays.FUNCTIONS
