"""AgentEnv: a sandbox that runs an exported bundle as a plain process, and a step that plays a script.

The sandbox builds no image and isolates nothing. It gives the Dockerfile's command to this tracetwin.
"""

import asyncio
import atexit
import io
import json
import os
import re
import shutil
import subprocess
import sys
import tarfile
import tempfile
import uuid
from pathlib import Path
from typing import Any, ClassVar

from agent_env.artifact.store import get_artifact_store
from agent_env.providers.sandbox_providers.sandbox import Sandbox
from agent_env.providers.sandbox_providers.sandbox_provider import Accepts, SandboxProvider
from agent_env.task_step.context import PromptResponse
from agent_env.task_step.task_step import TaskStep
from mcp import ClientSession
from mcp.client.streamable_http import streamable_http_client

from tracetwin.core.errors import TracetwinError
from tracetwin.tasks.playing import with_answers
from tracetwin.values.data import Json, JsonObject

_COMMAND = re.compile(r'^CMD (\["tracetwin", "serve", .*\])$', re.MULTILINE)
_ANNOUNCEMENT = re.compile(r"Serving .* at (http://\S+)")
_STOP_SECONDS = 10

# The framework makes a new provider for each use, so what they share lives here.
_CONTEXTS: dict[str, bytes] = {}
_SANDBOXES: dict[str, "ProcessSandbox"] = {}


class ProcessSandbox(Sandbox):
    type = "process"
    mode = "container"
    platform = None
    vnc_url = None

    def __init__(self, context: bytes, port: int, env: dict[str, str]) -> None:
        self.sandbox_id = uuid.uuid4().hex
        self._folder = Path(tempfile.mkdtemp(prefix="tracetwin-sandbox-"))
        self._process: subprocess.Popen[str] | None = None
        _SANDBOXES[self.sandbox_id] = self
        try:
            self.tunnel_urls = {port: self._start(context, env)}
        except BaseException:
            self.stop()
            raise

    async def write_file_from_object(self, object_url: str, path: str) -> None:
        """The framework seeds a state by putting it under /data, for which the server has a folder here."""
        content = await asyncio.to_thread(get_artifact_store().get_object, object_url)
        (self._folder / "data" / Path(path).name).write_bytes(content)

    async def terminate(self) -> None:
        await asyncio.to_thread(self.stop)

    def stop(self) -> None:
        if self._process:
            self._process.terminate()
            try:
                self._process.communicate(timeout=_STOP_SECONDS)
            except subprocess.TimeoutExpired:
                self._process.kill()
                self._process.communicate()
            self._process = None
        shutil.rmtree(self._folder, ignore_errors=True)
        _SANDBOXES.pop(self.sandbox_id, None)

    def _start(self, context: bytes, env: dict[str, str]) -> str:
        app, data, errors = self._folder / "app", self._folder / "data", self._folder / "errors"
        data.mkdir()
        with tarfile.open(fileobj=io.BytesIO(context)) as archive:
            archive.extractall(app, filter="data")
        if not (command := _COMMAND.search((app / "Dockerfile").read_text())):
            raise TracetwinError("The process sandbox runs only environments that `tracetwin export` wrote.")
        # What a container's walls make safe to open stays closed here.
        arguments = [
            argument for argument in json.loads(command[1]) if not argument.startswith("--allow-host")
        ]
        arguments += ["--host=127.0.0.1", "--port=0", f"--data-dir={data}", "--quiet"]
        with errors.open("w") as log:
            self._process = subprocess.Popen(
                [sys.executable, "-m", *arguments],
                cwd=app,
                env=os.environ | env,
                stdin=subprocess.DEVNULL,
                stdout=subprocess.PIPE,
                stderr=log,
                text=True,
            )
        for line in self._process.stdout or ():
            if announced := _ANNOUNCEMENT.match(line):
                return announced[1]
        raise TracetwinError(f"The twin's server did not start. {errors.read_text().strip()}")


class ProcessSandboxProvider(SandboxProvider):
    CONTAINER_ACCEPTS = Accepts.NAME_OR_CONTEXT

    async def prepare_image(self, image: Any, *, attribution: Any = None) -> None:
        if url := image.build_context_object_url:
            _CONTEXTS[image.image_name] = await asyncio.to_thread(get_artifact_store().get_object, url)

    async def create_sandbox(self, *, image_name: str, port: int, env: dict[str, str], **_: Any) -> Sandbox:
        if image_name not in _CONTEXTS:
            raise TracetwinError(f"The process sandbox cannot run the image {image_name}. Use Docker for it.")
        return await asyncio.to_thread(ProcessSandbox, _CONTEXTS[image_name], port, env)

    async def get_sandbox(self, sandbox_id: str) -> Sandbox:
        return _SANDBOXES[sandbox_id]


class ScriptStep(TaskStep):
    """An agent without a model: it makes given tool calls over MCP, and gives a set reply."""

    type: ClassVar[str] = "tracetwin_script"
    entity_refs = ()

    def __init__(self, calls: list[JsonObject], reply: str = "", **step: Any) -> None:
        super().__init__(**step)
        self.calls, self.reply = calls, reply

    def to_dict(self) -> JsonObject:
        return {**super().to_dict(), "calls": self.calls, "reply": self.reply}

    @classmethod
    def from_dict(cls, data: JsonObject) -> "ScriptStep":
        return cls(data["calls"], data.get("reply", ""), **cls._base_from_dict(data))

    async def execute(self, context: Any) -> Any:
        bodies: list[Json] = []
        async with (
            streamable_http_client(context.deployed_envs[0].mcp_url) as (incoming, outgoing, *_),
            ClientSession(incoming, outgoing) as session,
        ):
            await session.initialize()
            for call in self.calls:
                result = await session.call_tool(
                    call["tool"], with_answers(call.get("arguments", {}), bodies)
                )
                bodies.append(result.structuredContent.get("body"))
        context.prompt_responses.append(PromptResponse(prompt_id=self.id, response=self.reply))
        return context


@atexit.register
def _stop_all() -> None:
    for sandbox in list(_SANDBOXES.values()):
        sandbox.stop()
