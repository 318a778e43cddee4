"""Whether a program's twin keeps what a learned one has: small episodes, flat costs and a quick server.

    python benchmarks/programs.py [FOLDER] [--seconds 3] [--rounds 3] [--peers FOLDER]

FOLDER is the twin whose episodes are weighed: by default the example of Gitea. The other parts use the blog
with blog_program.py. The exit status is 1 if a target is missed.
"""

import argparse
import json
import shutil
import sys
import tempfile
from pathlib import Path

from episodes import POST, scale, weigh
from load import BLOG, report, running, serve_command
from serving import compare, install_peers, mix, write_databases

import tracetwin
from tracetwin.authoring.init import init
from tracetwin.twin.folder import Folder
from tracetwin.twin.sources import Options

EPISODES = 2_000
ENTITIES = 100_000


def with_posts(folder: Folder, count: int) -> tracetwin.Twin:
    posts = [{"type": "posts", "fields": POST | {"title": "A", "id": id}} for id in range(1, count + 1)]
    folder.seed_file.write_text(json.dumps({"entities": posts}))
    return tracetwin.load(folder.path)


def race(folder: Folder, scratch: Path, options: argparse.Namespace) -> bool:
    json_server, _ = install_peers(options.peers or scratch)
    write_databases(tracetwin.build(BLOG), scratch)
    flags = "--quiet", "--host", "127.0.0.1", "--port"
    with (
        running(serve_command(folder.path)) as served,
        running(["node", json_server, scratch / "db.json", *flags]) as peer,
    ):
        ours, theirs = compare(
            "Reads and writes", {"a program": (served, mix), "json-server": (peer, mix)}, options
        )
    ratio = ours.per_second / theirs.per_second
    return report(f"{ratio:.1f} times json-server's requests a second (at least 3)", ratio >= 3)


def run(options: argparse.Namespace, scratch: Path) -> bool:
    folder = init([str(BLOG)], scratch / "blog", Options())
    shutil.copy(Path(__file__).with_name("blog_program.py"), folder.program)
    met = [
        race(folder, scratch, options),
        weigh(tracetwin.load(options.folder), EPISODES),
        scale(lambda count: with_posts(folder, count), ENTITIES),
    ]
    return all(met)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("folder", nargs="?", type=Path, default=BLOG.parent / "twins" / "gitea")
    parser.add_argument("--seconds", type=float, default=3)
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--peers", type=Path)
    with tempfile.TemporaryDirectory() as temporary:
        sys.exit(not run(parser.parse_args(), Path(temporary)))
