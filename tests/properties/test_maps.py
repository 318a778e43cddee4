"""The immutable mapping behaves as a dict that is copied at each change."""

import pickle
import random

import pytest

from tracetwin.values.maps import Map


class Colliding(int):
    def __hash__(self):
        return -7


@pytest.mark.parametrize("key_of", [int, str, lambda number: -1024 * number, Colliding])
def test_every_version_keeps_its_own_members(key_of):
    dice, versions = random.Random(0), [(Map(), {})]
    for turn in range(400):
        mapping, expected = dice.choice(versions[-2:])
        key = key_of(dice.randrange(120))
        if key in expected and dice.random() < 0.5:
            versions.append((mapping.delete(key), {k: v for k, v in expected.items() if k != key}))
        else:
            versions.append((mapping.set(key, turn), expected | {key: turn}))
    for mapping, expected in versions[::7]:
        assert (dict(mapping.items()), len(mapping)) == (expected, len(expected))
        assert list(zip(mapping, mapping.values(), strict=True)) == list(mapping.items())
        assert all(mapping.get(key) == expected.get(key) for key in map(key_of, range(120)))
        assert mapping == Map(expected)


def test_a_large_map_can_be_emptied_and_pickled():
    full = emptied = Map((number, str(number)) for number in range(2000))
    for number in range(2000):
        emptied = emptied.delete(number)
    assert (list(emptied), 5 in emptied, full[1999]) == ([], False, "1999")
    assert pickle.loads(pickle.dumps(full)) == full != emptied
    with pytest.raises(KeyError):
        emptied.delete(5)
