from tracetwin.core.conditions import Condition, Coverage


def state(*values, operator="in"):
    return Condition("/state", operator, values)


def test_a_narrower_query_is_covered_and_a_wider_one_is_not():
    coverage = Coverage(((state("open", "held"),),))
    assert coverage.includes([state("open"), Condition("/year", ">", ("3",))])
    assert not coverage.includes([state("open", "closed")])
    assert not coverage.includes([])


def test_two_lists_cover_the_rows_of_either():
    assert Coverage(((state("open"),), (state("closed"),))).includes([state("closed", "open")])


def test_a_negation_covers_the_other_values():
    coverage = Coverage(((state("trash", operator="not in"),),))
    assert coverage.includes([state("open")])
    assert not coverage.includes([state("trash")])
