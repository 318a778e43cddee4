"""Print the lowest version of each core dependency that pyproject.toml allows, as constraints for pip."""

import re
import sys
import tomllib
from pathlib import Path

project = tomllib.loads((Path(__file__).parents[1] / "pyproject.toml").read_text(encoding="utf-8"))["project"]
for requirement in project["dependencies"]:
    if not (bound := re.match(r"([\w.-]+)[^;]*>=\s*([\w.]+)", requirement)):
        sys.exit(f"{requirement} has no lower bound to test.")
    print(f"{bound[1]}=={bound[2]}")
