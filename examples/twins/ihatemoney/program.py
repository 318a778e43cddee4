# Model-written, by a coding agent that saw only this folder.
"""A twin of the I Hate Money API (Flask-RESTful and WTForms). The caller is logged in to the project `flatshare`."""

import ast
import base64
import ipaddress
import json
import math
import operator
import re
import string
import unicodedata
from collections import defaultdict
from datetime import datetime
from decimal import Decimal, InvalidOperation
from urllib.parse import parse_qs

from tracetwin import Answer, Overrides

app = Overrides()
app.type("projects")
app.type("members", references={"project_id": "projects"})
app.type("bills", references={"payer_id": "members", "/owers/*": "members"}, ungraded=["creation_date"])
app.type("currencies", id=None)
app.counter("members", start=8)
app.counter("bills", start=8)

OWN = "flatshare"
NO_CURRENCY = "XXX"
REQUIRED = "This field is required."
CHOICE = "Not a valid choice."
BILL_TYPES = ["Expense", "Reimbursement"]
UNAUTHORIZED = (
    "The server could not verify that you are authorized to access the URL requested. You either supplied the wrong "
    "credentials (e.g. a bad password), or your browser doesn't understand how to supply the credentials required."
)


# Forms


def crash(call):
    """The application does not catch this fault."""
    call.reject(500, {"message": "Internal Server Error"})


class Form:
    """The body as WTForms sees it: a list of values for each name."""

    def __init__(self, call):
        self.call, self.errors, self.data = call, {}, {}
        kind = call.headers.get("content-type", "")
        raw = call.raw.decode(errors="replace") if isinstance(call.raw, bytes) else call.raw or ""
        if "x-www-form-urlencoded" in kind:
            self.data = parse_qs(raw, keep_blank_values=True)
        elif isinstance(call.body, dict):
            self.data = {
                name: value if isinstance(value, list) else [value] for name, value in call.body.items()
            }
        elif "multipart" in kind:
            call.refuse("Multipart forms are not modelled.")
        elif "json" in kind:
            try:
                body = json.loads(raw)
            except ValueError:
                call.reject(
                    400,
                    {
                        "message": "The browser (or proxy) sent a request that this server could not understand."
                    },
                )
            if body:
                crash(call)

    def all(self, name):
        return self.data.get(name, [])

    def first(self, name, default=None):
        return self.all(name)[0] if self.all(name) else default

    def fail(self, name, message):
        self.errors.setdefault(name, []).append(message)

    def required(self, name, value):
        """The value, or None. As with DataRequired, a value that could not be parsed counts as missing."""
        if not value or (isinstance(value, str) and not value.strip()):
            self.fail(name, REQUIRED)
            return None
        return value

    def text(self, name):
        value = self.required(name, self.first(name))
        if isinstance(value, (dict, list)):
            crash(self.call)
        return None if value is None else str(int(value) if isinstance(value, bool) else value)

    def string(self, name):
        """Text that a validator reads, so that no other type gets through."""
        value = self.required(name, self.first(name))
        if value is not None and not isinstance(value, str):
            crash(self.call)
        return value

    def flag(self, name, false=(False, "false", "")):
        return bool(self.all(name)) and self.first(name) not in false

    def integers(self, values):
        try:
            return [int(value) for value in values]
        except ValueError:
            return []
        except (TypeError, OverflowError):
            crash(self.call)

    def currency(self, name, default):
        code = self.required(name, str(self.first(name, default)))
        if code and code not in self.call.get("currencies")["codes"]:
            self.fail(name, CHOICE)
        return code

    def finish(self):
        if self.errors:
            self.call.reject(400, self.errors)


OPERATORS = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.Div: operator.truediv,
    ast.USub: operator.neg,
}


def calculate(value):
    """An amount may be arithmetic. Gives the result as text, or None."""

    def evaluate(node):
        if isinstance(node, ast.Constant) and isinstance(node.value, (int, float)):
            return node.value
        if isinstance(node, ast.BinOp):
            return OPERATORS[type(node.op)](evaluate(node.left), evaluate(node.right))
        if isinstance(node, ast.UnaryOp):
            return OPERATORS[type(node.op)](evaluate(node.operand))
        raise TypeError

    text = str(value).replace(",", ".")
    if not re.match(r"^[ 0-9.+\-*/()]{0,200}$", text) or "**" in text:
        return None
    try:
        return str(evaluate(ast.parse(text, mode="eval").body))
    except (SyntaxError, TypeError, ZeroDivisionError, KeyError):
        return None


def is_host(host):
    try:
        host = host.encode("idna").decode()
    except UnicodeError:
        return False
    labels = host.split(".")
    return (
        len(host) <= 253
        and len(labels) > 1
        and all(re.fullmatch(r"(?i)(xn-|[a-z0-9_]+)(-+[a-z0-9_]+)*", x) for x in labels)
    )


def is_url(text):
    match = re.match(r"(?i)^[a-z]+://([^/?:]+)(:[0-9]+)?(/.*?)?(\?.*)?$", text)
    if not match:
        return False
    try:
        return bool(ipaddress.ip_address(match[1]))
    except ValueError:
        return is_host(match[1]) and bool(
            re.search(r"(?i)\.([a-z]{2,20}|xn--[a-z0-9-]+)$", match[1].encode("idna").decode())
        )


def is_email(text):
    local, _, domain = text.partition("@")
    atom = r"[\w!#$%&'*+/=?^`{|}~-]+"
    return bool(
        re.fullmatch(rf"{atom}(\.{atom})*", local)
        and len(local) <= 64
        and len(text) <= 254
        and is_host(domain)
        and "_" not in domain
        and domain[-1].isalpha()
        and domain.lower().rsplit(".", 1)[-1]
        not in ("arpa", "invalid", "local", "localhost", "onion", "test")
    )


def project_fields(form, project):
    """What creating and editing a project share. `project` is the one that has this id already, if any."""
    name, email = form.text("name"), form.string("contact_email")
    if email and not is_email(email):
        form.fail("contact_email", "Invalid email address.")
    currency = form.currency("default_currency", NO_CURRENCY)
    bills = bills_of(form.call, project) if project else []
    if currency == NO_CURRENCY and len({bill["original_currency"] for bill in bills}) > 1:
        form.fail(
            "default_currency",
            "This project cannot be set to 'no currency' because it contains bills in multiple currencies.",
        )
    elif currency and bills and currency != project["default_currency"]:
        form.fail("default_currency", "Cannot change project currency because currency conversion is broken")
    return {"name": name, "contact_email": email, "default_currency": currency}


def member_fields(form):
    name = form.text("name")
    try:
        weight = Decimal(str(form.first("weight", 1)).replace(",", "."))
    except InvalidOperation:
        form.fail("weight", "Not a valid decimal value.")
        weight = Decimal(0)
    # The application compares with the float, so 0.1 itself is too small.
    if weight.is_nan() or weight < Decimal.from_float(0.1):
        form.fail("weight", "Weights should be positive")
        weight = Decimal(0)
    if math.isinf(weight):
        form.call.refuse("What an infinite weight does is not known.")
    return {"name": name and name.strip(), "weight": float(weight)}


def bill_fields(call, project):
    form = Form(call)
    active = [member["id"] for member in members_of(call, project) if member["activated"]]

    date = call.now.date()
    if form.all("date"):
        try:
            date = datetime.strptime(" ".join(form.all("date")), "%Y-%m-%d").date()
        except ValueError:
            form.fail("date", REQUIRED)
        except TypeError:
            crash(call)

    what = form.text("what")

    payer = form.required("payer", next(iter(form.integers(form.all("payer")[:1])), None))
    if payer and payer not in active:
        form.fail("payer", CHOICE)

    amount = form.required("amount", calculate(form.first("amount")))
    if amount and Decimal(amount) > 999999999999999999:
        form.fail("amount", f"Result is too high: {amount}")

    currency = form.currency("original_currency", project["default_currency"])
    if currency and currency not in (NO_CURRENCY, project["default_currency"]):
        form.fail(
            "original_currency",
            f"Failed to convert from {currency} currency to {project['default_currency']}",
        )

    link = form.first("external_link", "")
    if link and not isinstance(link, str):
        crash(call)
    if not isinstance(link, str) or (link.strip() and not is_url(link)):
        form.fail("external_link", "Invalid URL.")

    owers = set(form.required("payed_for", form.integers(form.all("payed_for"))) or [])
    if strangers := [str(ower) for ower in owers if ower not in active]:
        wording = "is not a valid choice" if len(strangers) == 1 else "are not valid choices"
        form.fail("payed_for", "'" + "', '".join(strangers) + f"' {wording} for this field.")

    bill_type = form.first("bill_type", "Expense")
    if bill_type not in BILL_TYPES:
        form.fail("bill_type", "Invalid Choice: could not coerce.")

    form.finish()
    return {
        "payer_id": payer,
        "owers": sorted(owers),
        "amount": float(amount),
        "date": date.isoformat(),
        "what": what,
        "bill_type": bill_type,
        "external_link": link,
        "original_currency": currency,
    }


# Reading


def own_project(call):
    """A login opens one project only. Any other, existing or not, is a 401."""
    for name in ("member", "bill"):
        if name in call.parameters and not re.fullmatch("[0-9]+", str(call.parameters[name])):
            page = "<!doctype html>\n<html lang=en>\n<title>404 Not Found</title>\n<h1>Not Found</h1>\n"
            call.reject(404, page, "text/html; charset=utf-8")
    project = call.get("projects", id=OWN) if str(call.parameters["project"]).lower() == OWN else None
    return project or call.reject(401, {"message": UNAUTHORIZED})


def members_of(call, project):
    return call.find("members", project_id=project["id"])


def bills_of(call, project):
    members = {member["id"] for member in members_of(call, project)}
    return [bill for bill in call.find("bills") if bill["payer_id"] in members]


def find_member(call, project):
    return call.get("members", id=int(call.parameters["member"]), project_id=project["id"])


def find_bill(call, project):
    return next(
        (bill for bill in bills_of(call, project) if bill["id"] == int(call.parameters["bill"])), None
    )


def word(text, status=200):
    """An answer that is one JSON string."""
    return Answer(status, text, "application/json")


def not_found(call):
    call.reject(404, "Not Found", "application/json")


def show_member(member):
    return {
        "id": member["id"],
        "name": member["name"],
        "weight": float(member["weight"]),
        "activated": member["activated"],
    }


def show_bill(call, bill):
    return {
        "id": bill["id"],
        "payer_id": bill["payer_id"],
        "owers": [show_member(call.get("members", id=ower)) for ower in bill["owers"]],
        "amount": float(bill["amount"]),
        **{
            name: bill[name]
            for name in ("date", "creation_date", "what", "bill_type", "external_link", "original_currency")
        },
        "converted_amount": float(bill["amount"]),  # No bill that needs a conversion is accepted.
    }


def totals(call, project):
    """Each member's figures, by id. Bills are shared by the members' present weights."""
    weights = {member["id"]: member["weight"] for member in members_of(call, project)}
    spent, paid, transferred, received = (defaultdict(float) for _ in range(4))
    for bill in bills_of(call, project):
        credit, debit = (paid, spent) if bill["bill_type"] == "Expense" else (transferred, received)
        credit[bill["payer_id"]] += bill["amount"]
        total = sum(weights[ower] for ower in bill["owers"])
        for ower in bill["owers"]:
            debit[ower] += weights[ower] * bill["amount"] / total
    return {
        id: {
            "spent": -spent[id],
            "paid": paid[id],
            "transferred": transferred[id],
            "received": -received[id],
            "balance": paid[id] - spent[id] + transferred[id] - received[id],
        }
        for id in weights
    }


# Routes


def schema(required, **properties):
    return {"type": "object", "required": required.split(), "properties": properties}


def field(kind, description, **more):
    return {"type": kind, "description": description, **more}


TEXT = {"type": "string"}
CURRENCY = field("string", "A currency code. XXX (no currency) if left out.")
WEIGHT = field(
    ["number", "string"], "The participant's share of a bill, relative to the others. 1 if left out."
)
NEW_PROJECT = schema(
    "id name password contact_email",
    id=TEXT,
    name=TEXT,
    password=field("string", "The private code."),
    contact_email=TEXT,
    default_currency=CURRENCY,
)
EDIT_PROJECT = schema(
    "name contact_email current_password",
    name=TEXT,
    contact_email=TEXT,
    current_password=field("string", "The present private code."),
    password=field("string", "A new private code."),
    default_currency=CURRENCY,
    project_history=field("boolean", "Keep a history. Switched off if left out."),
    ip_recording=field("boolean", "Record IP addresses in the history. Switched off if left out."),
)
NEW_MEMBER = schema("name", name=TEXT, weight=WEIGHT)
EDIT_MEMBER = schema(
    "name",
    name=TEXT,
    weight=WEIGHT,
    activated=field(
        ["string", "boolean"],
        'The text "true" or "false"; any JSON boolean counts as true. Deactivated if left out.',
    ),
)
BILL = schema(
    "what payer payed_for amount",
    date=field("string", "YYYY-MM-DD. Today if left out."),
    what=TEXT,
    payer=field("integer", "The id of the active participant who paid."),
    payed_for=field(
        "array", "The ids of the active participants who share the bill.", items={"type": "integer"}
    ),
    amount=field(["string", "number"], "A number, or arithmetic with + - * /."),
    bill_type=field("string", "Expense if left out.", enum=BILL_TYPES),
    external_link=field("string", "A URL, such as that of a receipt."),
    original_currency=field("string", "The project's currency if left out."),
)


@app.route("GET /api/currencies")
def list_currencies(call):
    """List the currency codes. XXX means no currency."""
    return Answer(200, list(call.get("currencies")["codes"]))


@app.route("POST /api/projects", body_schema=NEW_PROJECT)
def create_project(call):
    """Create a project. The present login does not open it."""
    form = Form(call)
    id = form.string("id")
    fields = project_fields(form, id and call.get("projects", id=id))
    if id:
        id = re.sub(
            r"[-\s]+", "-", re.sub(r"[^\w\s-]", "", unicodedata.normalize("NFKD", id)).strip().lower()
        )
        if id == "dashboard" or call.get("projects", id=id):
            form.fail(
                "id",
                f'A project with this identifier ("{id}") already exists. Please choose a new identifier',
            )
    password = form.required("password", form.first("password"))
    form.finish()
    if not isinstance(password, str):
        crash(call)
    call.create("projects", {"id": id, **fields, "password": password, "logging_preference": 1})
    return word(id, 201)


@app.route("GET /api/projects/{project}")
def get_project(call):
    """Get a project, with its participants and their balances."""
    project = own_project(call)
    figures = totals(call, project)
    members = [
        show_member(member) | {"balance": figures[member["id"]]["balance"]}
        for member in members_of(call, project)
    ]
    shown = {name: project[name] for name in ("id", "name", "contact_email", "logging_preference")}
    return Answer(200, shown | {"members": members, "default_currency": project["default_currency"]})


@app.route("PUT /api/projects/{project}", body_schema=EDIT_PROJECT)
def update_project(call):
    """Replace a project's settings."""
    project, form = own_project(call), Form(call)
    fields = project_fields(form, project)
    current = form.string("current_password")
    if current and current != project["password"]:
        form.fail("current_password", "Invalid private code.")
    form.finish()
    if password := form.first("password"):
        fields["password"] = password if isinstance(password, str) else crash(call)
    fields["logging_preference"] = (
        0 if not form.flag("project_history") else 2 if form.flag("ip_recording") else 1
    )
    call.update(project, fields)
    return word("UPDATED")


@app.route("DELETE /api/projects/{project}")
def delete_project(call):
    """Delete a project, with its participants and bills."""
    project = own_project(call)
    for entity in [*bills_of(call, project), *members_of(call, project), project]:
        call.delete(entity)
    return word("DELETED")


@app.route("GET /api/projects/{project}/token")
def get_token(call):
    """Get a bearer token for a project."""
    payload = base64.urlsafe_b64encode(json.dumps([own_project(call)["id"]]).encode()).decode().rstrip("=")
    return Answer(200, {"token": f"{payload}.{call.token(27, string.ascii_letters + string.digits + '-_')}"})


@app.route("GET /api/projects/{project}/statistics")
def get_statistics(call):
    """Get what each active participant has spent, paid, transferred and received, and their balance."""
    project = own_project(call)
    figures = totals(call, project)
    return Answer(
        200,
        [{"member": show_member(m)} | figures[m["id"]] for m in members_of(call, project) if m["activated"]],
    )


@app.route("GET /api/projects/{project}/members")
def list_members(call):
    """List a project's participants, deactivated ones too."""
    return Answer(200, [show_member(member) for member in members_of(call, own_project(call))])


@app.route("POST /api/projects/{project}/members", body_schema=NEW_MEMBER)
def create_member(call):
    """Add a participant. Answers with the new id."""
    project, form = own_project(call), Form(call)
    fields = member_fields(form)
    if any(member["activated"] and member["name"] == fields["name"] for member in members_of(call, project)):
        form.fail("name", "This project already have this participant")
    form.finish()
    member = call.create(
        "members", {"id": call.next("members"), **fields, "activated": True, "project_id": project["id"]}
    )
    return Answer(201, member["id"])


@app.route("GET /api/projects/{project}/members/{member}")
def get_member(call):
    """Get a participant."""
    return Answer(200, show_member(find_member(call, own_project(call)) or not_found(call)))


@app.route("PUT /api/projects/{project}/members/{member}", body_schema=EDIT_MEMBER)
def update_member(call):
    """Replace a participant's name, weight and activation."""
    project, form = own_project(call), Form(call)
    fields = member_fields(form) | {"activated": form.flag("activated", false=("false", "False", ""))}
    form.finish()
    return Answer(200, show_member(call.update(find_member(call, project) or crash(call), fields)))


@app.route("DELETE /api/projects/{project}/members/{member}")
def delete_member(call):
    """Remove a participant. One who is part of a bill is deactivated instead."""
    project = own_project(call)
    member = find_member(call, project) or not_found(call)
    if any(member["id"] in (bill["payer_id"], *bill["owers"]) for bill in bills_of(call, project)):
        call.update(member, {"activated": False})
    else:
        call.delete(member)
    return word("OK")


@app.route("GET /api/projects/{project}/bills")
def list_bills(call):
    """List a project's bills, the latest date first."""
    bills = sorted(
        bills_of(call, own_project(call)), key=lambda bill: (bill["date"], bill["id"]), reverse=True
    )
    return Answer(200, [show_bill(call, bill) for bill in bills])


@app.route("POST /api/projects/{project}/bills", body_schema=BILL)
def create_bill(call):
    """Add an expense or a reimbursement. Answers with the new id."""
    fields = bill_fields(call, own_project(call))
    bill = call.create(
        "bills", {"id": call.next("bills"), **fields, "creation_date": call.now.date().isoformat()}
    )
    return Answer(201, bill["id"])


@app.route("GET /api/projects/{project}/bills/{bill}")
def get_bill(call):
    """Get a bill."""
    return Answer(200, show_bill(call, find_bill(call, own_project(call)) or not_found(call)))


@app.route("PUT /api/projects/{project}/bills/{bill}", body_schema=BILL)
def update_bill(call):
    """Replace a bill. What is left out goes back to its default. Answers with the id."""
    project = own_project(call)
    fields = bill_fields(call, project)
    bill = find_bill(call, project) or crash(call)
    kept = [ower for ower in bill["owers"] if ower in fields["owers"]]  # Those who stay keep their place.
    call.update(bill, fields | {"owers": kept + [ower for ower in fields["owers"] if ower not in kept]})
    return Answer(200, bill["id"])


@app.route("DELETE /api/projects/{project}/bills/{bill}")
def delete_bill(call):
    """Delete a bill."""
    call.delete(find_bill(call, own_project(call)) or not_found(call))
    return word("OK")
