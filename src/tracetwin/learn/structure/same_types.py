"""Whether two groups of variants show one type, where no value that they share is telling enough to say."""

from collections.abc import Hashable, Iterator
from functools import cached_property, partial
from itertools import product

from tracetwin.learn.lexicon import SHARE_ALIKE
from tracetwin.learn.structure.choices import Chooser, Option, Question
from tracetwin.learn.structure.resources import agreement, collection_shape
from tracetwin.learn.structure.variants import Variant
from tracetwin.values.data import JsonObject, frozen
from tracetwin.values.text import stems


class _Group:
    def __init__(self, variants: list[Variant]) -> None:
        self.variants, self.first = variants, variants[0]
        self.id = next((id for variant in variants for id in variant.identities), "")
        self.fields = {name for variant in variants for shown in variant.all_objects() for name in shown}

    @cached_property
    def versions(self) -> dict[str, list[JsonObject]]:
        versions: dict[str, list[JsonObject]] = {}
        for variant in self.variants:
            for id, shown in variant.versions(self.id).items():
                versions.setdefault(id, []).extend(shown)
        return versions

    @cached_property
    def values(self) -> dict[str, set[Hashable]]:
        """By id, its other fields with their values. Every pair of groups is compared, and sets are quick."""
        return {
            id: {(name, frozen(one[name])) for one in shown for name in one.keys() - {self.id}}
            for id, shown in self.versions.items()
        }

    def is_named_by(self, other: "_Group") -> bool:
        """Whether the other's path holds this one's noun, as `/fines/-/insert` does that of `/fines`."""
        noun = stems(" ".join(collection_shape(self.first)[-1:]))
        return bool(noun) and noun <= stems(" ".join(other.first.shape[-3:]))

    def may_be(self, other: "_Group") -> bool:
        """Whether both have much the same fields, and most of the ids that they share agree in those."""
        are_alike = len(self.fields & other.fields) >= SHARE_ALIKE * len(self.fields | other.fields)
        if not (are_alike and self.id and self.id == other.id):
            return False
        shared = self.versions.keys() & other.versions.keys()
        agreeing = sum(
            any(agreement(*pair, self.id) for pair in product(self.versions[id], other.versions[id]))
            for id in shared
            if not self.values[id].isdisjoint(other.values[id])
        )
        return agreeing * 2 > len(shared)


def joined(groups: list[list[Variant]], chooser: Chooser) -> list[list[Variant]]:
    """The groups, each by itself or as a part of an earlier one."""
    kept: dict[_Group, list[Variant]] = {}
    for group in map(_Group, groups):
        home = group
        if alike := [other for other in kept if group.may_be(other)]:
            concerned = (variant for other in (group, *alike) for variant in other.variants)
            ordinals = (ordinal for variant in concerned for ordinal in variant.ordinals)
            options = partial(_options, group, alike)
            home = chooser.choose(Question.TYPE, group.first.route.tool, options, ordinals)
        kept.setdefault(home, []).extend(group.variants)
    return list(kept.values())


def _options(group: _Group, alike: list[_Group]) -> Iterator[Option[_Group]]:
    """Those that the paths speak for come first."""
    named = [other for other in alike if group.is_named_by(other) or other.is_named_by(group)]
    for home in dict.fromkeys([*named, group, *alike]):
        yield home.first.route.tool, home
