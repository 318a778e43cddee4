"""A real validator reads the document, and the document admits what was recorded and what a twin serves."""

import json

import pytest
from jsonschema import Draft202012Validator
from openapi_spec_validator import OpenAPIV31SpecValidator
from report.recordings import contradicted, dispatching, hostile
from sample_twins import POST, blog, notes

from tracetwin.export.openapi import openapi_document

TWINS = [blog, notes, hostile, contradicted, dispatching]


def check(part, content_type, body):
    Draft202012Validator(part["content"][content_type.partition(";")[0]]["schema"]).validate(body)


@pytest.mark.parametrize("twin", TWINS)
def test_the_document_is_valid(twin):
    document = json.loads(json.dumps(openapi_document(twin()._model)))
    assert list(OpenAPIV31SpecValidator(document).iter_errors()) == []


@pytest.mark.parametrize("twin", TWINS)
def test_the_recording_meets_the_document(twin):
    model = twin()._model
    paths = openapi_document(model)["paths"]
    for route in model.routes:
        item, method = paths[route.template], route.method.lower()
        operation = item.get(method) or item[f"x-{method}"]
        for exchange in (model.exchanges[ordinal] for ordinal in route.ordinals):
            call, answer = exchange.call, exchange.answer
            if answer.ok and isinstance(call.body, dict):
                check(operation["requestBody"], "application/json", call.body)
            if answer.content_type:
                check(operation["responses"][str(answer.status)], answer.content_type, answer.body)


def test_a_new_answer_and_a_refusal_meet_the_document():
    document, episode = openapi_document(blog()._model), blog().episode()
    created = episode.request("POST", "/posts", POST)
    check(document["paths"]["/posts"]["post"]["responses"]["201"], created.content_type, created.body)
    refused = episode.request("GET", "/nowhere")
    Draft202012Validator(document["components"]["schemas"]["Refusal"]).validate(refused.body)
