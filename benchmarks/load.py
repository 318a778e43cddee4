"""What the serving benchmarks share: a server in its own process, and a light HTTP client to load it."""

import asyncio
import json
import os
import socket
import subprocess
import sys
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import httptools

BLOG = Path(__file__).parent.parent / "examples" / "blog.har.gz"
_START_SECONDS = 120


@dataclass
class Server:
    """Its figures come from /proc, so these benchmarks need Linux."""

    pid: int
    port: int

    def cpu_seconds(self) -> float:
        fields = Path(f"/proc/{self.pid}/stat").read_text().rpartition(")")[2].split()
        return (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")

    def peak_megabytes(self) -> float:
        status = Path(f"/proc/{self.pid}/status").read_text()
        return int(status.partition("VmHWM:")[2].split()[0]) * 1024 / 10**6


@contextmanager
def running(command: Sequence[str | Path]) -> Iterator[Server]:
    """Run a command whose last argument is a port, which this adds."""
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    with subprocess.Popen([*command, str(port)], stdout=subprocess.DEVNULL) as process:
        try:
            deadline = time.monotonic() + _START_SECONDS
            while not _listens(port):
                if process.poll() is not None or time.monotonic() > deadline:
                    sys.exit(f"{command[0]} did not start.")
                time.sleep(0.05)
            yield Server(process.pid, port)
        finally:
            process.terminate()


def serve_command(twin: Path, *flags: str, program: str | None = None) -> list[str | Path]:
    """`program` is Python text that runs in place of the command."""
    start = ["-c", program] if program else ["-m", "tracetwin"]
    return [sys.executable, *start, "serve", twin, "--quiet", *flags, "--port"]


def _listens(port: int) -> bool:
    with socket.socket() as knock:
        return knock.connect_ex(("127.0.0.1", port)) == 0


class Connection(asyncio.Protocol):
    """One request at a time. A full client would cost more than the server that it measures."""

    @classmethod
    async def to(cls, server: Server) -> "Connection":
        _, connection = await asyncio.get_running_loop().create_connection(cls, "127.0.0.1", server.port)
        return connection

    def connection_made(self, transport: Any) -> None:
        self.transport = transport
        self._host = "{}:{}".format(*transport.get_extra_info("peername"))
        self._parser = httptools.HttpResponseParser(self)
        self._chunks: list[bytes] = []
        self._answered: asyncio.Future[int] | None = None

    async def send(
        self, method: str, path: str, body: object = None, headers: Mapping[str, str] | None = None
    ) -> bytes:
        content = b"" if body is None else json.dumps(body).encode()
        sent = {"host": self._host, "content-type": "application/json", "content-length": len(content)}
        lines = "".join(f"{name}: {value}\r\n" for name, value in (sent | dict(headers or {})).items())
        self._chunks, self._answered = [], asyncio.get_running_loop().create_future()
        self.transport.write(f"{method} {path} HTTP/1.1\r\n{lines}\r\n".encode() + content)
        status, answer = await self._answered, b"".join(self._chunks)
        if status >= 300:
            raise RuntimeError(f"{method} {path} was answered {status}: {answer[:300]!r}")
        return answer

    async def call_tool(self, path: str, name: str, arguments: object, revision: str = "2026-07-28") -> Any:
        params: dict[str, object] = {"name": name, "arguments": arguments}
        headers = {"accept": "application/json, text/event-stream", "mcp-protocol-version": revision}
        if revision == "2026-07-28":
            headers |= {"mcp-method": "tools/call", "mcp-name": name}
            params["_meta"] = {
                "io.modelcontextprotocol/protocolVersion": revision,
                "io.modelcontextprotocol/clientCapabilities": {},
            }
        message = {"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": params}
        reply = json.loads(await self.send("POST", path, message, headers))
        if "error" in reply or reply["result"].get("isError"):
            raise RuntimeError(f"{name} failed: {reply}")
        return reply["result"]

    def data_received(self, data: bytes) -> None:
        self._parser.feed_data(data)

    def on_body(self, chunk: bytes) -> None:
        self._chunks.append(chunk)

    def on_message_complete(self) -> None:
        if self._answered:
            self._answered.set_result(self._parser.get_status_code())

    def connection_lost(self, error: Exception | None) -> None:
        if self._answered and not self._answered.done():
            self._answered.set_exception(error or ConnectionError("The server hung up."))


def report(what: str, met: bool) -> bool:
    print(f"{'met   ' if met else 'MISSED'}  {what}", flush=True)
    return met
