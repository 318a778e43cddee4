"""The official MCP conformance scenarios that apply to a server with tools only. Needs npm."""

import json
import subprocess

import pytest
from sample_twins import blog

from tracetwin.serve.server import serving_in_background
from tracetwin.serve.site import Site

# The suite needs Node 22, which npm can install beside it.
PACKAGES = ["node@22", "@modelcontextprotocol/conformance@0.2.0-alpha.12"]

SCENARIOS = [
    ("2025-11-25", "server-initialize"),
    ("2025-11-25", "server-session-lifecycle"),
    ("2025-11-25", "ping"),
    ("2025-11-25", "tools-list"),
    ("2025-11-25", "dns-rebinding-protection"),
    ("2025-11-25", "server-sse-multiple-streams"),
    ("2026-07-28", "tools-list"),
    ("2026-07-28", "http-header-validation"),
    ("2026-07-28", "dns-rebinding-protection"),
    ("2026-07-28", "server-stateless"),
    ("2026-07-28", "caching"),
]

# These checks need prompts, resources, or the suite's own diagnostic tools.
NOT_APPLICABLE = {
    "server-stateless": {
        "sep-2575-missing-capability-http-400",
        "sep-2575-server-rejects-undeclared-capability",
        "sep-2575-server-no-log-without-loglevel",
        "sep-2575-http-server-no-independent-requests-on-stream",
    },
    "caching": {
        "sep-2549-prompts-list-caching-hints",
        "sep-2549-resources-list-caching-hints",
        "sep-2549-resources-templates-list-caching-hints",
    },
}


@pytest.fixture(scope="module")
def suite(tmp_path_factory):
    folder = tmp_path_factory.mktemp("conformance")
    subprocess.run(["npm", "install", "--prefix", folder, "--no-audit", "--no-fund", *PACKAGES], check=True)
    modules = folder / "node_modules"
    return [modules / "node/bin/node", modules / "@modelcontextprotocol/conformance/dist/index.js"]


@pytest.mark.parametrize(("revision", "scenario"), SCENARIOS)
def test_scenario(suite, revision, scenario, tmp_path):
    with serving_in_background(Site(blog().episode)) as url:
        options = ["--url", f"{url}/mcp", "--scenario", scenario, "--spec-version", revision, "-o", tmp_path]
        subprocess.run([*suite, "server", *options], cwd=tmp_path, timeout=120)
    (report,) = tmp_path.rglob("checks.json")
    checks = json.loads(report.read_text())
    assert checks
    failed = {check["id"]: check.get("errorMessage") for check in checks if check["status"] == "FAILURE"}
    assert failed.keys() == NOT_APPLICABLE.get(scenario, set()), failed
