"""Two twins, with no application and no model running: one that `build` learns, and a completed one."""

import json
from pathlib import Path

from rich.console import Console
from rich.text import Text

import tracetwin

HERE = Path(__file__).parent
NEW_POST = {"title": "Slack water", "author": "mate", "views": 4, "draft": False}
NEW_CUSTOMER = {"name": "Nell Garth", "email": "nell@garth.example", "phone": None}
SHOWN = 200  # characters of an answer

console = Console(markup=False, highlight=False, soft_wrap=True)


def main() -> None:
    learned()
    completed()


def learned() -> None:
    heading("1. Build a twin from a recording of a blog, and create a post that the recording does not hold")
    episode = tracetwin.build(HERE / "blog.har.gz").episode()
    post = show(episode, "POST", "/posts", NEW_POST).body
    show(episode, "GET", f"/posts/{post['id']}")

    heading("2. Reset, and it is gone")
    episode.reset()
    show(episode, "GET", f"/posts/{post['id']}")


def completed() -> None:
    folder = HERE / "twins" / "kitchen"
    heading("3. On a caterer's in-house API, `build` alone must refuse much")
    show(tracetwin.build(folder / "recordings" / "guided.har").episode(), "GET", "/api/orders/1005")

    heading("4. A coding agent has completed that twin, and questioned a live instance")
    episode = tracetwin.load(folder).episode()
    show(episode, "GET", "/api/orders/1005")
    show(episode, "POST", "/api/customers", NEW_CUSTOMER)
    show(episode, "POST", "/api/customers", NEW_CUSTOMER)

    heading("5. It runs on the same engine, so its changes can be diffed and graded")
    for change in episode.diff():
        console.print(f"   {change['change']} {change['type']} {change['id']}")


def heading(text: str) -> None:
    console.print(f"\n{text}", style="bold")


def show(episode: tracetwin.Episode, method: str, path: str, *body: object) -> tracetwin.Answer:
    answer = episode.request(method, path, *body)
    console.print(f"   > {method} {path}", *map(json.dumps, body))
    outcome = Text(f"{answer.status} ({answer.source})", "green" if answer.ok else "yellow")
    text = answer.refusal.message if answer.refusal else json.dumps(answer.body)
    console.print("   <", outcome, text if len(text) <= SHOWN else f"{text[:SHOWN]}...")
    return answer


if __name__ == "__main__":
    main()
