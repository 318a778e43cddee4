"""verifiers' own evaluator, with a scripted model behind a local chat-completions endpoint."""

import json
import os
import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pytest
from sample_tasks import EDIT, QUESTION, THREAD, UNANSWERED
from sample_twins import blog

from tracetwin.tasks import write_tasks
from tracetwin.tasks.task import ToolCall

SCRIPTS = {
    EDIT.instruction: [*EDIT.reference, "Done."],
    QUESTION.instruction: [ToolCall(*UNANSWERED), *QUESTION.reference, "mate"],
    THREAD.instruction: ["I would rather not."],
}


class ScriptedModel(BaseHTTPRequestHandler):
    def do_POST(self):
        request = json.loads(self.rfile.read(int(self.headers["content-length"])))
        prompt = next(message["content"] for message in request["messages"] if message["role"] == "user")
        number = sum(message["role"] == "assistant" for message in request["messages"])
        turn = SCRIPTS[prompt][number]
        if isinstance(turn, str):
            message, reason = {"content": turn}, "stop"
        else:
            function = {"name": turn.tool, "arguments": json.dumps(turn.arguments)}
            call = {"index": 0, "id": f"call{number}", "type": "function", "function": function}
            message, reason = {"tool_calls": [call]}, "tool_calls"
        choice = {"index": 0, "delta": {"role": "assistant", **message}, "finish_reason": reason}
        usage = {"prompt_tokens": 1, "completion_tokens": 1, "total_tokens": 2}
        chunk = {"id": "c", "object": "chat.completion.chunk", "created": 0, "model": "m", "usage": usage}
        self.send_response(200)
        self.send_header("content-type", "text/event-stream")
        self.end_headers()
        self.wfile.write(f"data: {json.dumps(chunk | {'choices': [choice]})}\n\ndata: [DONE]\n\n".encode())


@pytest.fixture
def model_url():
    with ThreadingHTTPServer(("127.0.0.1", 0), ScriptedModel) as server:
        threading.Thread(target=server.serve_forever).start()
        yield f"http://127.0.0.1:{server.server_port}/v1"
        server.shutdown()


def test_rollouts_are_rewarded_by_their_state_or_their_answer(tmp_path, model_url):
    blog().save(tmp_path / "blog.twin")
    write_tasks(tmp_path / "tasks.jsonl", [EDIT, QUESTION, THREAD])
    # Without the first line's options, verifiers uploads the results and runs the agent in a cloud.
    command = f"""
        vf-eval tracetwin-taskset --no-push --env.agent.runtime.type subprocess
        --no-rich --env.agent.harness.id null
        --model m --client.base-url {model_url} --client.api-key-var UNSET
        --env.taskset.twin blog.twin --env.taskset.tasks tasks.jsonl
        --env.taskset.mask drop --env.taskset.tools *post*
    """
    environment = os.environ | {"PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"}
    done = subprocess.run(command.split(), cwd=tmp_path, env=environment, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    [file] = tmp_path.rglob("traces.jsonl")
    traces = [trace for line in file.read_text().splitlines() for trace in json.loads(line)["traces"]]
    by_task = {trace["task"]["data"]["id"]: trace for trace in traces}
    rewards = {
        id: (trace["rewards"].get("score_of_state") or {}).get("score") for id, trace in by_task.items()
    }
    assert rewards == {"edit": 1, "question": None, "thread": 0}
    assert [by_task[id]["metrics"]["mask"] for id in ("edit", "question")] == [0, 1]
