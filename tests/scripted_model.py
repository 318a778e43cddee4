"""A chat-completions endpoint on loopback that plays scripts, one for each instruction.

A turn is a reply, a (tool, arguments) or a (status, message).
"""

import json
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        request = json.loads(self.rfile.read(int(self.headers["content-length"])))
        self.server.requests.append(request)
        self.server.keys.add(self.headers["authorization"])
        if self.server.failures:
            return self.answer(self.server.failures.pop(0), {"error": {"message": "Try later."}})
        prompt = next(message["content"] for message in request["messages"] if message["role"] == "user")
        number = sum(message["role"] == "assistant" for message in request["messages"])
        match self.server.scripts[prompt][number]:
            case (int(status), said):
                return self.answer(status, {"error": {"message": said}})
            case (tool, arguments):
                text = arguments if isinstance(arguments, str) else json.dumps(arguments)
                call = {
                    "id": f"call{number}",
                    "type": "function",
                    "function": {"name": tool, "arguments": text},
                }
                message, reason = {"content": None, "tool_calls": [call]}, "tool_calls"
            case reply:
                message, reason = {"content": reply}, "stop"
        choice = {"index": 0, "message": {"role": "assistant", **message}, "finish_reason": reason}
        usage = {"prompt_tokens": 10, "completion_tokens": 2, "total_tokens": 12}
        completion = {"id": "c", "object": "chat.completion", "created": 0, "model": self.server.name}
        return self.answer(200, completion | {"choices": [choice], "usage": usage})

    def answer(self, status, body):
        self.send_response(status)
        self.send_header("content-type", "application/json")
        self.send_header("retry-after-ms", "1")
        self.end_headers()
        self.wfile.write(json.dumps(body).encode())

    def log_message(self, *_):
        pass


@contextmanager
def scripted_model(scripts):
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.url, server.name = f"http://127.0.0.1:{server.server_port}/v1", "scripted"
        server.scripts, server.requests, server.keys, server.failures = scripts, [], set(), []
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        try:
            yield server
        finally:
            server.shutdown()
