"""Print the rule reference, from the rules' docstrings. `make docs` keeps it as rules.md."""

import inspect
import re
from importlib import import_module
from itertools import groupby

from tracetwin.core.parts import Part
from tracetwin.language.functions import FUNCTIONS
from tracetwin.language.kinds import every_kind

INTRODUCTION = """\
# Rules

The parts that a twin's operations are made of, under the names that `tracetwin inspect TWIN TOOL --json`
and the twin file use. `make docs` writes this page from their docstrings.
"""

_LABEL = re.compile(r"^(Example|Near miss):", re.MULTILINE)


def package_of(rule: type[Part]) -> str:
    return ".".join(rule.__module__.split(".")[:3])


def is_documented(rule: type[Part]) -> bool:
    """A dataclass with no docstring is given its signature for one."""
    return bool(rule.__doc__) and not rule.__doc__.startswith(f"{rule.__name__}(")


def entry(rule: type[Part]) -> str:
    text = _LABEL.sub(r"- \1:", inspect.cleandoc(rule.__doc__))
    return f"### {rule.__name__}\n\n{text}\n"


def main() -> None:
    rules = [rule for rule in every_kind().values() if rule.__module__.startswith("tracetwin.language.")]
    rules = sorted(filter(is_documented, rules), key=lambda rule: (package_of(rule), rule.__name__))
    blocks = [INTRODUCTION]
    for package, members in groupby(rules, package_of):
        blocks.append(f"## {package.rpartition('.')[2].capitalize()}\n")
        if summary := import_module(package).__doc__:
            blocks.append(summary.splitlines()[0] + "\n")
        blocks += map(entry, members)
    blocks.append("## Functions\n\nWhat `Apply` can name. A number stands for an argument.\n")
    rows = (f"| {name} | `{function.phrase}` |\n" for name, function in FUNCTIONS.items())
    blocks.append("| Name | Gives |\n| --- | --- |\n" + "".join(rows))
    print("\n".join(blocks), end="")


if __name__ == "__main__":
    main()
