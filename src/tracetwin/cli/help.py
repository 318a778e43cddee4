"""`--help`. Typer's own shows Python's types, such as `--quiet <bool>`, and changes between its releases."""

import inspect
from collections import defaultdict
from typing import Any

import typer
from typer.core import TyperArgument, TyperCommand, TyperGroup, TyperOption

from tracetwin.cli.terminal import say, show_table


class Command(TyperCommand):
    def collect_usage_pieces(self, ctx: Any) -> list[str]:
        arguments = [parameter for parameter in self.params if isinstance(parameter, TyperArgument)]
        return ["[OPTIONS]", *map(_argument_name, arguments)]

    def format_help(self, ctx: Any, formatter: Any) -> None:
        _show(self, ctx, {})


class Group(TyperGroup):
    def format_help(self, ctx: Any, formatter: Any) -> None:
        rows = [[name, _paragraphs(command.help)[0]] for name, command in self.commands.items()]
        _show(self, ctx, {"Commands": rows})


class App(typer.Typer):
    def __init__(self, **options: Any) -> None:
        super().__init__(cls=Group, **options)

    def command(self, name: str | None = None, **options: Any) -> Any:
        return super().command(name, cls=Command, **options)


def _show(command: Command | Group, ctx: Any, first: dict[str, list[list[str]]]) -> None:
    sections = defaultdict(list, first)
    for parameter in command.params:
        if isinstance(parameter, TyperArgument):
            sections["Arguments"].append([_argument_name(parameter), parameter.help or ""])
        elif isinstance(parameter, TyperOption) and not parameter.hidden:
            heading = parameter.rich_help_panel or "Options"
            sections[heading].append([_option_name(parameter), _description(parameter)])
    sections["Options"].append(["--help", "Show this message and exit."])
    say(" ".join(["Usage:", ctx.command_path, *command.collect_usage_pieces(ctx)]), "bold")
    for paragraph in _paragraphs(command.help):
        say()
        say(paragraph)
    for heading, rows in sections.items():
        say()
        say(heading, "bold")
        show_table(["", "", ""], [["", *row] for row in rows])


def _paragraphs(text: str | None) -> list[str]:
    return [" ".join(paragraph.split()) for paragraph in inspect.cleandoc(text or "").split("\n\n")]


def _argument_name(argument: TyperArgument) -> str:
    name = (argument.metavar or str(argument.name).upper()).strip("[]").removesuffix("...")
    name += "" if argument.nargs == 1 else "..."
    return name if argument.required else f"[{name}]"


def _option_name(option: TyperOption) -> str:
    flags = ", ".join([*sorted(option.opts, key=len), *option.secondary_opts])
    return flags if option.is_flag else f"{flags} {option.metavar or str(option.name).upper()}"


def _description(option: TyperOption) -> str:
    notes = [option.help or ""]
    if option.required:
        notes.append("Required.")
    elif option.show_default and not option.is_flag and isinstance(option.default, str | int | float):
        notes += [f"Default: {option.default}."] if option.default != "" else []
    if option.envvar:
        notes.append(f"Also ${option.envvar}.")
    return " ".join(notes)
