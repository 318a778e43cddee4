"""The main job, from an ordinary install with no checkout in sight."""

import http.client
import json
import os
import shutil
import subprocess
import sys
import tomllib
from contextlib import closing, contextmanager
from pathlib import Path
from urllib.parse import urlsplit

import pytest
from sample_twins import BLOG_HAR, POST

CHECKOUT = Path(__file__).resolve().parents[2]
ENVIRONMENT = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"}


def run(*command, cwd):
    done = subprocess.run(command, cwd=cwd, env=ENVIRONMENT, capture_output=True, text=True, timeout=600)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def from_a_wheel(folder):
    """By way of a source archive, which shows that the archive lacks nothing either."""
    run(sys.executable, "-m", "build", "--outdir", folder / "dist", CHECKOUT, cwd=folder)
    (wheel,) = (folder / "dist").glob("*.whl")
    return wheel


def from_git(folder):
    if not (CHECKOUT / ".git").exists():
        pytest.skip("This copy is not a git repository.")
    return f"git+{CHECKOUT.as_uri()}"


@contextmanager
def serving(command, folder):
    """A function that sends one request to a served twin."""
    arguments = [command, "serve", "blog.twin", "--port", "0", "--quiet"]
    with subprocess.Popen(
        arguments, cwd=folder, env=ENVIRONMENT, stdout=subprocess.PIPE, text=True
    ) as server:
        try:
            address = urlsplit(server.stdout.readline().split()[-1]).netloc
            yield lambda *request: send(address, *request)
        finally:
            server.kill()


def send(address, method, path, body=None):
    with closing(http.client.HTTPConnection(address, timeout=30)) as connection:
        connection.request(method, path, body and json.dumps(body), {"content-type": "application/json"})
        response = connection.getresponse()
        return response.status, json.load(response)


@pytest.mark.parametrize("source", [from_a_wheel, from_git])
def test_an_install_builds_reports_and_serves(source, tmp_path):
    run(sys.executable, "-m", "venv", "venv", cwd=tmp_path)
    python, command = tmp_path / "venv/bin/python", tmp_path / "venv/bin/tracetwin"
    run(python, "-m", "pip", "install", source(tmp_path), cwd=tmp_path)
    location = run(python, "-c", "import tracetwin; print(tracetwin.__file__)", cwd=tmp_path)
    assert Path(location).is_relative_to(tmp_path)

    run(command, "build", shutil.copy(BLOG_HAR, tmp_path), "-o", "blog.twin", cwd=tmp_path)
    run(command, "inspect", "blog.twin", "--html", "report.html", cwd=tmp_path)
    assert "route-post_posts" in (tmp_path / "report.html").read_text(encoding="utf-8")

    with serving(command, tmp_path) as request:
        status, created = request("POST", "/posts", POST)
        assert (status, created["title"]) == (201, POST["title"])
        assert request("GET", f"/posts/{created['id']}") == (200, created)
        request("POST", "/agentenv", {"jsonrpc": "2.0", "id": 1, "method": "data/reset", "params": {}})
        assert request("GET", f"/posts/{created['id']}")[0] == 404


@pytest.mark.parametrize("platform", ["manylinux_2_28_x86_64", "macosx_14_0_arm64"])
def test_the_newest_python_needs_no_compiler(platform, tmp_path):
    """Every core dependency, and each of theirs, has a wheel."""
    project = tomllib.loads((CHECKOUT / "pyproject.toml").read_text(encoding="utf-8"))["project"]
    platforms = [platform, "manylinux2014_x86_64"] if "linux" in platform else [platform]
    flags = ["--only-binary=:all:", "--python-version=3.14", *(f"--platform={name}" for name in platforms)]
    run(sys.executable, "-m", "pip", "download", *flags, *project["dependencies"], cwd=tmp_path)
    assert any(tmp_path.glob("msgspec-*-cp314-*.whl"))
