"""A small shop, as a twin that a program completes. Its orders hold generated values inside an array."""

import tempfile
from functools import cache
from pathlib import Path

from sample_twins import Recorder

import tracetwin
from tracetwin.authoring.init import Options, init

PROGRAM = """
from tracetwin import UNKNOWN, Answer, Overrides

app = Overrides()
app.type("customers", seed=[{"id": 1, "name": "Ada Berg"}, {"id": 2, "name": "Omar Sato"}])
ORDERS = [("Tea set", 1, 30), ("Lamp", 1, 55), ("Rug", 2, 120)]
SEED = [
    {"id": id, "title": title, "customer_id": customer, "total": total, "status": "open", "tags": [],
     "steps": ["pack", "ship"], "events": []}
    for id, (title, customer, total) in enumerate(ORDERS, 1)
]
app.type("orders", references={"customer_id": "customers"}, seed=SEED)


def order_of(call):
    return call.get("orders", id=call.parameters["id"]) or call.reject(404, {"error": "No such order"})


@app.route("GET /customers")
def customers(call):
    return Answer(200, call.find("customers"))


@app.route("GET /orders")
def orders(call):
    return Answer(200, call.find("orders"))


@app.route("POST /customers/{id}/orders")
def place(call):
    if call.get("orders", title=call.body["title"]):
        call.reject(409, {"error": "The title is taken"})
    sent = {"title": call.body["title"], "total": call.body["total"]}
    fields = {"customer_id": int(call.parameters["id"]), "status": "open"}
    return Answer(201, call.create("orders", sent | fields | {"tags": [], "steps": [], "events": []}))


@app.route("PATCH /orders/{id}")
def edit(call):
    return Answer(200, call.update(order_of(call), call.body))


@app.route("POST /orders/{id}/cancel")
def cancel(call):
    order = order_of(call)
    if call.body["reason"].strip() == "Fraud" or len(call.body) > 1:
        call.refuse("What that does is not known.")
    events = [*order["events"], {"what": call.body["reason"], "at": call.now.isoformat(), "key": call.uuid()}]
    call.update(order, {"status": "cancelled", "events": events})
    return Answer(204)


@app.route("POST /orders/{id}/reprice")
def reprice(call):
    call.update(order_of(call), {"total": UNKNOWN})
    return Answer(204)
"""

_FOLDER = tempfile.TemporaryDirectory()


@cache
def shop():
    recorder, folder = Recorder(), Path(_FOLDER.name, "shop")
    recorder.add("GET /customers", [{"id": 1, "name": "Ada Berg"}, {"id": 2, "name": "Omar Sato"}])
    order = {"id": 4, "title": "Oak shelf", "customer_id": 2, "total": 80, "status": "open"}
    order |= {"tags": [], "steps": [], "events": []}
    recorder.add("POST /customers/2/orders", order, sent={"title": "Oak shelf", "total": 80}, status=201)
    recorder.add("PATCH /orders/4", order | {"total": 75}, sent={"total": 75})
    recorder.add("POST /orders/4/cancel", sent={"reason": "Too late"}, status=204)
    init([str(recorder.write(Path(_FOLDER.name, "shop.har")))], folder, Options())
    (folder / "program.py").write_text(PROGRAM)
    return tracetwin.load(folder)
