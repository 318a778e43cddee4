"""A policy for `tracetwin rollout`: a tool loop around any chat-completions endpoint.

MODEL_URL names the endpoint, such as http://localhost:8000/v1. MODEL and MODEL_KEY give the rest.
"""

import json
import os
import urllib.request

MAX_TURNS = 30


def chat(episode, task):
    functions = (
        {"name": tool.name, "description": tool.description, "parameters": tool.input_schema}
        for tool in episode.tools
    )
    tools = [{"type": "function", "function": function} for function in functions]
    messages = [{"role": "user", "content": task.instruction}]
    for _ in range(MAX_TURNS):
        messages.append(reply := complete(messages, tools))
        if not reply.get("tool_calls"):
            return reply["content"]
        for call in reply["tool_calls"]:
            result = use(episode, call["function"])
            messages.append({"role": "tool", "tool_call_id": call["id"], "content": result})
    return None


def use(episode, function):
    try:
        answer = episode.call(function["name"], json.loads(function["arguments"] or "{}"))
    except json.JSONDecodeError as error:
        return f"The arguments are not JSON: {error}"
    return json.dumps({"status": answer.status, "body": answer.body}, default=lambda no_body: None)


def complete(messages, tools):
    body = json.dumps({"model": os.environ["MODEL"], "messages": messages, "tools": tools}).encode()
    headers = {
        "content-type": "application/json",
        "authorization": f"Bearer {os.environ.get('MODEL_KEY', 'none')}",
    }
    request = urllib.request.Request(f"{os.environ['MODEL_URL']}/chat/completions", body, headers)
    with urllib.request.urlopen(request, timeout=300) as response:
        return json.load(response)["choices"][0]["message"]
