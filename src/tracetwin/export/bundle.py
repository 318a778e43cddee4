"""An AgentEnv bundle: a folder with an environment that serves a twin, its checks and its tasks."""

import json
import re
import shutil
import tempfile
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from importlib.resources import files
from pathlib import Path
from string import Template

import msgspec

from tracetwin.api import Twin
from tracetwin.core.errors import TracetwinError
from tracetwin.engine.documents import to_document
from tracetwin.engine.episode import Episode
from tracetwin.export.openapi import as_markdown
from tracetwin.export.twin_files import served_path, twin_files
from tracetwin.export.wheel import own_wheel
from tracetwin.serve.settings import DEFAULT_PORT
from tracetwin.serve.tool_results import encode_tools, over_budget
from tracetwin.tasks import Task
from tracetwin.tasks.examples import recorded
from tracetwin.tasks.grading import expected_changes
from tracetwin.tasks.playing import start_state
from tracetwin.tasks.rewards import Mask
from tracetwin.tasks.tier import on_tier_of
from tracetwin.twin.fidelity import NEVER_MEASURED, Fidelity
from tracetwin.twin.summary import describe_fidelity
from tracetwin.values.data import Json, JsonObject, as_text, quoted
from tracetwin.values.text import count, slug

SCRIPT_STEP = "tracetwin_script"

_MARKER = ".tracetwin-bundle"
_NAME = re.compile(r"[a-z0-9]+([-_][a-z0-9]+)*")
_MAX_NAME = 48

_File = tuple[str, str | bytes]


@dataclass(frozen=True)
class Bundle:
    twin: Twin
    name: str
    tasks: Sequence[Task] = ()
    agent: str | None = None  # an agent's id, "reference" or "none"; None for the framework's default
    infer: bool = False
    tools: Sequence[str] = ()
    overrides: Path | None = None
    mask: Mask = Mask.KEEP
    fidelity: Fidelity | None = None  # of the twin as it is served here

    @cached_property
    def episode(self) -> Episode:
        """As the environment will serve it."""
        return self.twin.episode(infer=self.infer, tools=self.tools, overrides=self.overrides)

    def write(self, folder: Path) -> None:
        """Write the folder whole or not at all. Only an earlier bundle, or an empty folder, is replaced."""
        self._check()
        target = folder.resolve()
        if (
            target.exists()
            and not (target / _MARKER).exists()
            and (target.is_file() or any(target.iterdir()))
        ):
            raise TracetwinError(f"{folder} exists, and is no bundle of tracetwin's. Name another folder.")
        contents = dict(self._files())
        with tempfile.TemporaryDirectory(prefix=f".{target.name}.", dir=target.parent) as scratch:
            draft = Path(scratch, "new")
            for name, content in contents.items():
                (draft / name).parent.mkdir(parents=True, exist_ok=True)
                (draft / name).write_bytes(content.encode() if isinstance(content, str) else content)
            if target.exists():
                self._keep_additions(target, draft)
                target.rename(Path(scratch, "old"))
            draft.rename(target)

    def _keep_additions(self, old: Path, new: Path) -> None:
        """Carry over what the user put into an earlier bundle, such as agents and tasks of their own."""
        ours = set((old / _MARKER).read_text().splitlines()) if (old / _MARKER).exists() else set()
        for path in old.rglob("*"):
            name = path.relative_to(old)
            if (
                (path.is_file() or path.is_symlink())
                and name.as_posix() not in ours
                and not (new / name).exists()
            ):
                (new / name).parent.mkdir(parents=True, exist_ok=True)
                shutil.copy2(path, new / name, follow_symlinks=False)

    def _check(self) -> None:
        for what, name in [("The name", self.name), *(("The task id", task.id) for task in self.tasks)]:
            if not _NAME.fullmatch(name) or len(name) > _MAX_NAME:
                raise TracetwinError(
                    f"{what} {quoted(name)} cannot name a file of a bundle. "
                    f"Use at most {_MAX_NAME} lower-case letters and digits, with single - or _ between."
                )
        if any(task.id == "smoke" for task in self.tasks):
            raise TracetwinError('Every bundle has a task "smoke". Give yours another id.')
        if not self.episode.tools:
            raise TracetwinError("The twin offers no tool, and an environment needs one at least.")
        offered = {tool.name for tool in self.episode.tools}
        for task in self.tasks if self.tools else ():
            if lacking := sorted({call.tool for call in task.reference} - offered):
                raise TracetwinError(
                    f"The task {quoted(task.id)} calls {lacking[0]}, which --tools leaves out."
                )
        if problem := over_budget(encode_tools(self.episode.tools)):
            raise TracetwinError(problem)

    def _files(self) -> Iterator[_File]:
        wheel, content = own_wheel()
        tools, tasks = count(len(self.episode.tools), "tool"), count(len(self.tasks), "task")
        measured = as_markdown(describe_fidelity(self.fidelity)) if self.fidelity else NEVER_MEASURED
        readme = _filled(
            "README.md", name=self.name, wheel=wheel, tools=tools, tasks=tasks, fidelity=measured
        )
        made = [
            ("README.md", readme),
            *((f"envs/{self.name}/{name}", data) for name, data in self._environment(wheel, content)),
            (f"artifacts/check_{self.name}/verify.py", _filled("check.py", read=_literal(self._one_read()))),
            ("tasks/smoke.json", _json([self._deploy(), self._verify("check", f"check_{self.name}")])),
            *(file for task in self.tasks for file in self._task_files(task)),
        ]
        yield from made
        yield _MARKER, "".join(f"{name}\n" for name, _ in made)

    def _environment(self, wheel: str, wheel_content: bytes) -> Iterator[_File]:
        # The framework reaches the container under names that only it knows.
        command = [
            "tracetwin",
            "serve",
            served_path(self.twin),
            "--open-data-plane",
            "--allow-host=*",
            "--data-dir=/data",
        ]
        command += ["--infer"] * self.infer + [f"--tools={pattern}" for pattern in self.tools]
        if self.overrides:
            command += ["--overrides=overrides.py"]
            yield "overrides.py", self.overrides.read_bytes()
        yield wheel, wheel_content
        yield from twin_files(self.twin, self.fidelity)
        yield "env.toml", f'environment_name = "{self.name}"\nenv_provider_type = "server"\n'
        yield (
            "Dockerfile",
            _filled("Dockerfile", wheel=wheel, port=str(DEFAULT_PORT), command=json.dumps(command)),
        )

    def _one_read(self) -> JsonObject | None:
        for tool in (tool for tool in self.episode.tools if tool.read_only):
            for arguments in recorded(self.twin._model, tool):
                if (answer := self.episode.fork().call(tool.name, arguments)).ok:
                    return {"tool": tool.name, "arguments": arguments, "status": answer.status}
        return None

    def _task_files(self, task: Task) -> Iterator[_File]:
        twin = on_tier_of(self.twin, self.episode)
        task = msgspec.structs.replace(task, changes=expected_changes(twin, task))
        steps = [self._deploy()]
        if task.setup or task.state is not None:
            artifact = f"start_{task.id}"
            yield (
                f"artifacts/{artifact}/artifact.toml",
                f'type = "environment"\nenvironment_name = "{self.name}"\n',
            )
            yield f"artifacts/{artifact}/state.json", json.dumps(self._start_document(twin, task))
            steps.append(
                {"id": "start", "type": "load_artifact", "env_id": self.name, "artifact_id": artifact}
            )
        steps += [*self._agent_steps(task), self._verify("grade", f"grade_{task.id}")]
        yield (
            f"artifacts/grade_{task.id}/verify.py",
            _filled("grade.py", task=_literal(task.to_json()), mask=self.mask),
        )
        yield f"tasks/{task.id}.json", _json(steps)

    def _start_document(self, twin: Twin, task: Task) -> JsonObject:
        """With the values that are stored, since the environment applies its overrides to them."""
        return to_document(twin._model, start_state(twin, task))

    def _agent_steps(self, task: Task) -> list[JsonObject]:
        if self.agent == "none":
            return []
        if self.agent == "reference":
            script = {"calls": msgspec.to_builtins(task.reference)}
            script |= {"reply": as_text(task.reply)} if task.expects_answer else {}
            return [{"id": "agent", "type": SCRIPT_STEP, **script}]
        which = {"a2a_agent_id": self.agent} if self.agent else {}
        return [
            {"id": "agent", "type": "deploy_agent", "env_ids": [self.name], **which},
            {"id": "prompt", "type": "prompt_agent", "prompt_id": "prompt", "prompt": task.instruction},
        ]

    def _deploy(self) -> JsonObject:
        return {"id": "env", "type": "deploy_env", "env_id": self.name}

    def _verify(self, id: str, artifact: str) -> JsonObject:
        step = {"id": id, "type": "env_outcome_verifier", "env_id": self.name}
        return step | {"file_artifact_id": artifact, "verifier_id": id}


def environment_name(file_name: str) -> str:
    return slug(file_name.partition(".")[0])[:_MAX_NAME].strip("-") or "twin"


def _filled(template: str, **values: str) -> str:
    text = (files("tracetwin.export") / "templates" / f"{template}.txt").read_text(encoding="utf-8")
    return Template(text).substitute(values)


def _literal(value: Json) -> str:
    """A Python string that holds the value as JSON, so that recorded text can never be code."""
    return repr(json.dumps(value))


def _json(value: Json) -> str:
    return f"{json.dumps(value, indent=2)}\n"
