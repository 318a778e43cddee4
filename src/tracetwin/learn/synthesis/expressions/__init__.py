"""The search for expressions. `explain.py` takes the cheapest that the examples do not contradict.

    question    a value's examples, and the one test of a candidate
    inputs      the pool: what a value could have come from
    costs       the evidence that it takes to believe that

These build on the pool, bottom-up:

    terms       an input, and functions of one; `inverses` solves for their constants
    numbers     arithmetic over several, on numbers and times
    aggregates  counts and sums over related rows
    tables      a value that is looked up by another
    changes     functions of what the value was

These take a value apart, and ask about each part:

    structures, embeds, templates, cases

And these need no input: `generated`, `constants`, `unknowns`.

A proposer may guess freely, since every candidate is tested on every example. It yields its likeliest first.
"""
