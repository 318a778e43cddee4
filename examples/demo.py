"""Learn a twin from a recording of a blog's API, then create a post, read it, and reset."""

import json
from pathlib import Path

from rich.console import Console
from rich.text import Text

import tracetwin

RECORDING = Path(__file__).with_name("blog.har.gz")
NEW_POST = {"title": "Slack water", "author": "mate", "views": 4, "draft": False}

console = Console(markup=False, highlight=False, soft_wrap=True)


def main() -> None:
    heading(f"1. Build a twin from {RECORDING.name}")
    twin = tracetwin.build(RECORDING)
    writes = sum(not tool.read_only for tool in twin.tools)
    console.print(
        f"   It serves {len(twin.tools) - writes} reads and {writes} writes, with no application running."
    )
    episode = twin.episode()

    heading("2. Create a post that the recording does not hold")
    post = show(episode, "POST", "/posts", NEW_POST).body

    heading("3. Read it back")
    show(episode, "GET", f"/posts/{post['id']}")

    heading("4. Reset, and it is gone")
    episode.reset()
    show(episode, "GET", f"/posts/{post['id']}")

    heading("5. Ask what the recording cannot tell, and the twin says so")
    show(episode, "GET", "/authors")


def heading(text: str) -> None:
    console.print(f"\n{text}", style="bold")


def show(episode: tracetwin.Episode, method: str, path: str, *body: object) -> tracetwin.Answer:
    answer = episode.request(method, path, *body)
    console.print(f"   > {method} {path}", *map(json.dumps, body))
    outcome = Text(f"{answer.status} ({answer.source})", "green" if answer.ok else "yellow")
    console.print("   <", outcome, answer.refusal.message if answer.refusal else json.dumps(answer.body))
    return answer


if __name__ == "__main__":
    main()
