"""Every rule by its name, for those who read names: the twin file and the rule reference."""

from functools import cache
from importlib import import_module
from pkgutil import walk_packages

from tracetwin import rules
from tracetwin.core.parts import Part


@cache
def every_kind() -> dict[str, type[Part]]:
    """A class is known once its module is imported, and the learner uses some that no rulebook lists."""
    for module in walk_packages(rules.__path__, f"{rules.__name__}."):
        import_module(module.name)
    return Part.kinds
