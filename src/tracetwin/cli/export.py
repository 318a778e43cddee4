"""`tracetwin export`"""

import json
from pathlib import Path
from typing import Annotated

import typer

from tracetwin.cli.opening import InferOption, OverridesOption, TwinArgument, open_twin, writing_to
from tracetwin.cli.terminal import complain, say
from tracetwin.core.errors import TracetwinError
from tracetwin.values.files import write_atomically
from tracetwin.values.text import count


def export(
    path: TwinArgument,
    output: Annotated[
        Path, typer.Option("--output", "-o", metavar="PATH", help="The bundle's folder, or the OpenAPI file.")
    ],
    tasks: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Add these tasks to the bundle.", readable=False)
    ] = None,
    agent: Annotated[
        str | None,
        typer.Option(metavar="ID", help="Who does the tasks: an AgentEnv agent, `reference` or `none`."),
    ] = None,
    name: Annotated[
        str | None, typer.Option("--name", metavar="NAME", help="The environment's name.")
    ] = None,
    infer: InferOption = False,
    tools: Annotated[
        list[str] | None, typer.Option(metavar="PATTERN", help="Offer only these MCP tools. Repeatable.")
    ] = None,
    overrides: OverridesOption = None,
    mask: Annotated[
        str, typer.Option(metavar="keep|zero|drop", help="A masked episode's score: its grade, 0 or none.")
    ] = "keep",
    openapi: Annotated[bool, typer.Option("--openapi", help="Write an OpenAPI document instead.")] = False,
) -> None:
    """Write an AgentEnv bundle, or an OpenAPI document."""
    from tracetwin.engine.catalog import too_many
    from tracetwin.export.bundle import Bundle, environment_name
    from tracetwin.tasks import read_tasks
    from tracetwin.tasks.rewards import Mask
    from tracetwin.twin.fidelity import read_fidelity
    from tracetwin.twin.summary import describe_fidelity

    if output.resolve() == path.resolve():
        raise TracetwinError(f"{output} is the twin itself. Name another place to export to.")
    if openapi and (tasks or agent or name or infer or tools or overrides or mask != "keep"):
        raise TracetwinError("With --openapi, export takes only the twin and -o.")
    if openapi:
        return _export_openapi(path, output)
    if agent and not tasks:
        raise TracetwinError("--agent says who does the tasks. Name those with --tasks.")
    bundle = Bundle(
        open_twin(path),
        name or environment_name(path.resolve().name),
        tasks=read_tasks(tasks) if tasks else (),
        agent=agent,
        infer=infer,
        tools=tools or (),
        overrides=overrides,
        mask=Mask.named(mask),
        fidelity=None if infer or overrides else read_fidelity(path),
    )
    with writing_to(output):
        bundle.write(output)
    if warning := too_many(bundle.episode.tools):
        complain(warning, "warning")
    say(f"Fidelity: {describe_fidelity(bundle.fidelity)}")
    say(f"Wrote {output}: {count(len(bundle.episode.tools), 'tool')} and {count(len(bundle.tasks), 'task')}.")
    say(f"Try it: agent-env run {output.resolve()} --sandbox process --task smoke")


def _export_openapi(path: Path, output: Path) -> None:
    from tracetwin.export.openapi import openapi_document
    from tracetwin.twin.fidelity import read_fidelity

    document = openapi_document(open_twin(path), read_fidelity(path))
    with writing_to(output):
        write_atomically(output, f"{json.dumps(document, indent=2, ensure_ascii=False)}\n".encode())
    if output.is_file():
        say(f"Wrote {output}.")
