"""Every node by its name, for those who read names: the twin file and the reference page."""

from functools import cache
from importlib import import_module
from pkgutil import walk_packages

from tracetwin import language
from tracetwin.core.parts import Part


@cache
def every_kind() -> dict[str, type[Part]]:
    """A class is known once its module is imported."""
    for module in walk_packages(language.__path__, f"{language.__name__}."):
        import_module(module.name)
    return Part.kinds
