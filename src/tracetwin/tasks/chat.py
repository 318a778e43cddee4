"""A model as a policy: the tool loop around a chat-completions endpoint."""

from __future__ import annotations

import os
import re
from dataclasses import dataclass, field
from functools import cache
from typing import TYPE_CHECKING, Any

import msgspec

from tracetwin.capture import GUARD_HEADER
from tracetwin.core.errors import TracetwinError
from tracetwin.core.messages import Answer
from tracetwin.engine.episode import Episode
from tracetwin.engine.faults import NO_ANSWER
from tracetwin.values.data import Blank, Json, JsonObject, UnusableJsonError, dumps, loads

if TYPE_CHECKING:
    from openai import OpenAI

SYSTEM_PROMPT = (
    "You work in a web application through the tools that you are given. Do what the user asks, and change "
    "nothing else. If you are asked a question, end your reply with the answer alone on its last line."
)

_ABOUT_THE_TWIN = re.compile(r"\b(recorded|recording|twin|tracetwin)\b|--infer|--replay-only", re.IGNORECASE)
_CONTEXT_IS_FULL = re.compile(r"context.(length|size|window)|too long|too many tokens", re.IGNORECASE)
_MAX_ERROR = 500


class EndpointError(TracetwinError):
    """One request to the model failed, after its retries."""


class EndpointUnusableError(EndpointError):
    """No other rollout would fare better: the address, the key or the model's name is wrong."""


class _Function(msgspec.Struct):
    name: str
    arguments: str | JsonObject | None = None  # some servers send the object itself


class _ToolCall(msgspec.Struct):
    function: _Function
    id: str | None = None


class _Message(msgspec.Struct):
    content: str | None = None
    reasoning_content: str | None = None
    tool_calls: list[_ToolCall] | None = None


class _Choice(msgspec.Struct):
    message: _Message
    finish_reason: str | None = None


class _Usage(msgspec.Struct):
    prompt_tokens: int | None = None
    completion_tokens: int | None = None


class _Completion(msgspec.Struct):
    choices: list[_Choice]
    model: str | None = None
    usage: _Usage | None = None


@dataclass
class Conversation:
    """What a line of results keeps of one."""

    messages: list[JsonObject]
    tools: list[JsonObject]
    stop: str = "turn-limit"  # or "reply", "length" or "context"
    served_by: str | None = None  # the model, as the endpoint names it
    usage: dict[str, int] = field(default_factory=lambda: {"prompt_tokens": 0, "completion_tokens": 0})

    @property
    def reply(self) -> str | None:
        return self.messages[-1]["content"] if self.stop in ("reply", "length") else None


@dataclass(frozen=True)
class Chat:
    """It holds the name of the key's variable and not the key, since it is sent to workers."""

    model: str
    base_url: str
    key_variable: str = "OPENAI_API_KEY"
    system: str = SYSTEM_PROMPT
    max_turns: int = 30
    retries: int = 4
    timeout: float = 600.0
    parameters: JsonObject = field(default_factory=dict)  # further members of each request

    def converse(self, episode: Episode, instruction: str) -> Conversation:
        functions = (
            {"name": tool.name, "description": tool.description, "parameters": tool.input_schema}
            for tool in episode.tools
        )
        conversation = Conversation(
            [{"role": "system", "content": self.system}] if self.system else [],
            [{"type": "function", "function": function} for function in functions],
        )
        conversation.messages.append({"role": "user", "content": instruction})
        for turn in range(self.max_turns):
            if (choice := self._complete(conversation, is_first=turn == 0)) is None:
                conversation.stop = "context"
                break
            conversation.messages.append(message := _assistant_message(choice.message, turn))
            if "tool_calls" not in message:
                conversation.stop = "length" if choice.finish_reason == "length" else "reply"
                break
            conversation.messages += [
                {"role": "tool", "tool_call_id": call["id"], "content": _use(episode, call["function"])}
                for call in message["tool_calls"]
            ]
        return conversation

    def _complete(self, conversation: Conversation, *, is_first: bool) -> _Choice | None:
        """None if the conversation has outgrown the model's context, which ends it as a turn limit does."""
        import openai

        key = os.environ.get(self.key_variable) or "none"
        request: dict[str, Any] = {
            "model": self.model,
            "messages": [_as_history(message) for message in conversation.messages],
            "tools": conversation.tools,
            "extra_body": self.parameters,
        }
        try:
            client = _client(self.base_url, key, self.retries, self.timeout)
            content = client.chat.completions.with_raw_response.create(**request).content
        except openai.APIError as error:
            status = error.status_code if isinstance(error, openai.APIStatusError) else None
            if status in (400, 413) and not is_first and _CONTEXT_IS_FULL.search(error.message):
                return None
            is_unusable = status in (401, 403, 404) or type(error) is openai.APIConnectionError
            said = error.message if key == "none" else error.message.replace(key, "[key]")
            hint = f" The key is read from {self.key_variable}." if status in (401, 403) else ""
            kind = EndpointUnusableError if is_unusable else EndpointError
            raise kind(f"The model's endpoint failed: {said[:_MAX_ERROR]}{hint}") from None
        completion = _read_completion(content)
        conversation.served_by = completion.model
        for name in conversation.usage:
            conversation.usage[name] += getattr(completion.usage, name, None) or 0
        return completion.choices[0]


@cache
def _client(base_url: str, key: str, retries: int, timeout: float) -> OpenAI:
    from openai import OpenAI

    return OpenAI(base_url=base_url, api_key=key, max_retries=retries, timeout=timeout)


def _read_completion(content: bytes) -> _Completion:
    try:
        completion = msgspec.convert(loads(content), _Completion)
    except (UnusableJsonError, msgspec.ValidationError) as error:
        raise EndpointError(f"The endpoint's answer is no chat completion: {error}.") from None
    if not completion.choices:
        raise EndpointError("The endpoint's answer holds no choice.")
    return completion


def _assistant_message(message: _Message, turn: int) -> JsonObject:
    described: JsonObject = {"role": "assistant", "content": message.content}
    if message.reasoning_content:
        described["reasoning_content"] = message.reasoning_content
    for number, call in enumerate(message.tool_calls or ()):
        arguments = call.function.arguments or {}
        text = arguments if isinstance(arguments, str) else dumps(arguments)
        described.setdefault("tool_calls", []).append(
            {
                "id": call.id or f"call_{turn}_{number}",
                "type": "function",
                "function": {"name": call.function.name, "arguments": text},
            }
        )
    return described


def _as_history(message: JsonObject) -> JsonObject:
    """Some servers parse the arguments of earlier calls, and reject a request for the model's own slip."""
    if "tool_calls" not in message:
        return message
    calls = []
    for call in message["tool_calls"]:
        try:
            loads(call["function"]["arguments"])
        except UnusableJsonError:
            call = call | {"function": call["function"] | {"arguments": "{}"}}
        calls.append(call)
    return message | {"tool_calls": calls}


def _use(episode: Episode, function: JsonObject) -> str:
    try:
        arguments = loads(function["arguments"])
    except UnusableJsonError as error:
        return dumps({"status": 400, "error": f"The arguments cannot be read: {error}."})
    return result_text(episode.call(function["name"], arguments))


def result_text(answer: Answer) -> str:
    """A tool's result for a model: what a client of the application would see, and nothing of the twin."""
    if answer.status == NO_ANSWER:
        return dumps({"error": "The connection closed before an answer came."})
    if answer.refusal:
        sentences = re.split(r"(?<=\.) ", answer.refusal.message) if answer.status < 500 else []
        told = " ".join(sentence for sentence in sentences if not _ABOUT_THE_TWIN.search(sentence))
        return dumps({"status": answer.status, "error": told or "This request is not supported."})
    headers = {"content-type": answer.content_type} if answer.content_type else {}
    headers |= {name: value for name, value in answer.headers.items() if name != GUARD_HEADER}
    body: Json = None if isinstance(answer.body, Blank) else answer.body
    return msgspec.json.encode({"status": answer.status, "headers": headers, "body": body}).decode()
