# Model-written, by a coding agent that saw only this folder.
"""A building-permit office, served as JSON:API."""

import math
import operator
import re
from datetime import date, timedelta
from urllib.parse import urlencode

from tracetwin import Answer, Overrides

app = Overrides()
BASE, MEDIA = "/api/v1", "application/vnd.api+json"

TO_ONE = {
    "applicants": {},
    "parcels": {"applicant": "applicants"},
    "officers": {},
    "permits": {"applicant": "applicants", "parcel": "parcels", "officer": "officers"},
    "inspections": {"permit": "permits", "officer": "officers"},
    "fees": {"permit": "permits"},
}
TO_MANY = {"permits": ["inspections", "fees"]}
for _kind, _references in TO_ONE.items():
    app.type(_kind, references=_references)
app.counter("reference", start=150)
app.counter("receipt", start=7308)

# Work type: reference prefix, days of validity.
WORK = {
    "new-build": ("NB", 730),
    "extension": ("EX", 365),
    "alteration": ("AL", 365),
    "demolition": ("DM", 90),
}
COVERAGE = {"residential": 40, "commercial": 70, "heritage": 25}
METHODS = {"card": "CA", "transfer": "TR", "cheque": "CH"}
OPEN = ("submitted", "issued")
MAJOR_COST = 150000
HERITAGE_CONDITION = "Match existing materials"
REQUIRED = object()

# Writable attributes: (form or allowed values, default).
WRITABLE = {
    "applicants": {
        "name": ("text", REQUIRED),
        "email": ("email", REQUIRED),
        "category": (["owner", "contractor", "charity"], "owner"),
        "phone": ("text", None),
    },
    "parcels": {
        "address": ("text", REQUIRED),
        "lot": ("lot", REQUIRED),
        "zone": (list(COVERAGE), "residential"),
        "area-sqm": ("number", REQUIRED),
    },
    "officers": {
        "name": ("text", REQUIRED),
        "grade": (["junior", "senior"], "junior"),
        "active": ("boolean", True),
    },
    "permits": {
        "work-type": (list(WORK), REQUIRED),
        "description": ("text", REQUIRED),
        "floor-area-sqm": ("number", REQUIRED),
        "estimated-cost": ("number", REQUIRED),
        "start-on": ("date", REQUIRED),
    },
    "inspections": {
        "stage": (["foundation", "structure", "final"], REQUIRED),
        "scheduled-on": ("date", REQUIRED),
        "notes": ("text", None),
    },
    "fees": {},
}
# Writable relationships, and whether each is required.
LINKS = {
    "parcels": {"applicant": True},
    "permits": {"applicant": False, "parcel": True, "officer": False},
    "inspections": {"permit": True, "officer": False},
}
MANAGED = {
    "permits": ["status", "reference", "expires-on", "conditions", "decision-note"],
    "inspections": ["status", "attempt"],
    "fees": ["reason", "amount", "status", "receipt"],
}
STORED = {kind: [*WRITABLE[kind], *MANAGED.get(kind, []), "created-at", "updated-at"] for kind in TO_ONE}
ORDER = {
    "applicants": "name",
    "parcels": "lot",
    "officers": "name",
    "permits": "-created-at",
    "inspections": "scheduled-on",
    "fees": "created-at",
}
SEARCH = {
    "applicants": ["name"],
    "parcels": ["address"],
    "officers": ["name"],
    "permits": ["description", "reference"],
}
NUMBERS = ("area-sqm", "floor-area-sqm", "estimated-cost", "attempt", "amount")
DATES = ("start-on", "expires-on", "scheduled-on")
COMPARE = {"gte": operator.ge, "lte": operator.le}


# Errors


def error(status, code, title, detail, **source):
    return {"status": str(status), "code": f"BP-{code}", "title": title, "detail": detail} | (
        {"source": source} if source else {}
    )


def fail(call, *errors):
    call.reject(int(errors[0]["status"]), {"errors": list(errors)}, content_type=MEDIA)


def invalid(name, problem, code=201, under="/data/attributes"):
    return error(422, code, "Invalid attribute", f"{name} {problem}", pointer=f"{under}/{name}")


def invalid_link(name, problem):
    return error(422, 202, "Invalid relationship", f"{name} {problem}", pointer=f"/data/relationships/{name}")


def bad_parameter(call, name, detail):
    fail(call, error(400, 110, "Invalid parameter", detail, parameter=name))


def forbid(call, code, detail):
    fail(call, error(409, code, "Not allowed", detail))


def plain(call, status, title):
    fail(call, {"status": str(status), "code": "BP-000", "title": title})


def mapping(call, value):
    """The application crashes on anything else where it expects an object."""
    return value if isinstance(value, dict) else plain(call, 500, "get")


def load(call, kind):
    return fetch(call, kind, call.parameters["id"])


def fetch(call, kind, key):
    key = str(key)
    return call.get(kind, id=key) or fail(call, error(404, 104, "Record not found", f"No {kind[:-1]} {key}"))


def expect(call, kind, entity, *states):
    if entity["status"] not in states:
        forbid(call, 301, f"The {kind[:-1]} is {entity['status']}")


# Reading


def query(call):
    """The first value of each parameter."""
    return {name: call.query_values(name)[0] for name in call.query}


def amount(call, fee):
    """A fee as the application holds it: whole for flat rates, fractional when worked out from the cost."""
    rated = (
        fee["reason"] == "application" and call.get("permits", id=fee["permit"])["work-type"] != "demolition"
    )
    return float(fee["amount"]) if rated else int(float(fee["amount"]))


def balance(call, permit):
    return sum(amount(call, fee) for fee in call.find("fees", permit=permit["id"], status="due"))


def heritage(call, permit):
    return call.get("parcels", id=permit["parcel"])["zone"] == "heritage"


def charity(call, permit):
    return call.get("applicants", id=permit["applicant"])["category"] == "charity"


def major(call, permit):
    return heritage(call, permit) or permit["estimated-cost"] >= MAJOR_COST


def buildable(call, parcel):
    return int(parcel["area-sqm"] * COVERAGE[parcel["zone"]] // 100)


def caseload(call, officer):
    return sum(permit["status"] in OPEN for permit in call.find("permits", officer=officer["id"]))


def permit_count(call, applicant):
    return sum(permit["status"] != "draft" for permit in call.find("permits", applicant=applicant["id"]))


COMPUTED = {
    "applicants": {"permit-count": permit_count},
    "parcels": {"buildable-sqm": buildable},
    "officers": {"caseload": caseload},
    "permits": {"balance-due": lambda call, permit: f"{balance(call, permit):.2f}", "major": major},
    "inspections": {},
    "fees": {},
}


def resource(call, kind, entity, include=()):
    attributes = {name: entity[name] for name in STORED[kind]}
    attributes |= {name: work(call, entity) for name, work in COMPUTED[kind].items()}
    if query(call).get(f"fields[{kind}]"):
        wanted = query(call)[f"fields[{kind}]"].split(",")
        attributes = {name: value for name, value in attributes.items() if name in wanted}
    related = {
        name: {"data": {"type": to, "id": entity[name]} if entity[name] else None}
        for name, to in TO_ONE[kind].items()
    }
    for name in TO_MANY.get(kind, []):
        children = call.find(name, permit=entity["id"])
        related[name] = {"meta": {"count": len(children)}}
        if name in include:
            related[name]["data"] = [{"type": name, "id": child["id"]} for child in children]
    shown = {"type": kind, "id": entity["id"], "attributes": attributes}
    return (
        shown
        | ({"relationships": related} if related else {})
        | {"links": {"self": f"{BASE}/{kind}/{entity['id']}"}}
    )


def document(call, kind, entities):
    paths = [path.split(".") for path in query(call).get("include", "").split(",") if path]
    found = {}
    for path in paths:
        at, level = kind, entities
        for name in path:
            if not level:
                break
            if name in TO_ONE[at]:
                at, level = (
                    TO_ONE[at][name],
                    [call.get(TO_ONE[at][name], id=each[name]) for each in level if each[name]],
                )
            elif name in TO_MANY.get(at, []):
                at, level = name, [child for each in level for child in call.find(name, permit=each["id"])]
            else:
                bad_parameter(call, "include", f"{name} is not a relationship of {at}")
            for other in level:
                found.setdefault((at, other["id"]), other)
    names = [name for path in paths for name in path]
    body = {"data": [resource(call, kind, entity, names) for entity in entities]}
    if paths:
        body["included"] = [resource(call, to, other, names) for (to, _), other in found.items()]
    return body


def one(call, kind, entity, status=200):
    body = document(call, kind, [entity])
    body["data"] = body["data"][0]
    headers = {"location": body["data"]["links"]["self"]} if status == 201 else {}
    return Answer(status, body, content_type=MEDIA, headers=headers)


def as_date(value):
    try:
        return date.fromisoformat(str(value))
    except ValueError:
        return None


def has_field(kind, name):
    return name == "id" or name in STORED[kind] or name in COMPUTED[kind] or name in TO_ONE[kind]


def field(call, kind, row, name):
    if name == "amount":
        return amount(call, row)
    if name == "balance-due":
        return balance(call, row)
    if name == "conditions":
        return list(row[name])
    return COMPUTED[kind][name](call, row) if name in COMPUTED[kind] else row[name]


def filtered(call, kind, rows, key, value):
    name, _, comparison = key[len("filter[") : -1].partition("][")
    if name == "q" and comparison in ("", *COMPARE):
        return [
            row
            for row in rows
            if not value or any(value.lower() in (row[each] or "").lower() for each in SEARCH.get(kind, []))
        ]
    if not has_field(kind, name) or (comparison and comparison not in COMPARE):
        bad_parameter(call, key, f"Cannot filter {kind} by {name}")
    if not comparison:
        return [row for row in rows if str(field(call, kind, row, name)).lower() in value.lower().split(",")]

    def within(held):
        return held is not None and COMPARE[comparison](
            held, float(value) if isinstance(held, (int, float)) else value
        )

    try:
        return [row for row in rows if within(field(call, kind, row, name))]
    except (TypeError, ValueError):
        plain(call, 500, "Server error")


def ordered(call, kind, rows):
    for key in reversed(query(call).get("sort", ORDER[kind]).split(",")):
        name, descending = key.removeprefix("-"), key.startswith("-")
        if not has_field(kind, name):
            bad_parameter(call, "sort", f"Cannot sort {kind} by {name}")
        if key == "-created-at" and kind == "permits":
            rows = rows[::-1]  # Newest first, even within one tick of the clock.
        try:
            rows = sorted(
                rows,
                key=lambda row: ((held := field(call, kind, row, name)) is None, held),
                reverse=descending,
            )
        except TypeError:
            plain(call, 500, "Server error")
    return rows


def page_value(call, name, default, least):
    try:
        return max(least, int(query(call).get(name, default)))
    except ValueError:
        return default


def many(call, kind, rows, path):
    rows = list(rows)
    if kind == "permits" and "filter[status]" not in call.query:
        rows = [row for row in rows if row["status"] != "withdrawn"]
    for key, value in query(call).items():
        if key.startswith("filter["):
            rows = filtered(call, kind, rows, key, value)
    rows = ordered(call, kind, rows)
    number, size = page_value(call, "page[number]", 1, 1), min(page_value(call, "page[size]", 8, 3), 25)
    last = max(1, math.ceil(len(rows) / size))
    pages = {
        "first": 1,
        "prev": number - 1 if number - 1 <= last else 0,
        "next": number + 1 if number < last else 0,
        "last": last,
    }
    links = {
        name: f"{BASE}/{path}?" + urlencode(query(call) | {"page[number]": page, "page[size]": size})
        for name, page in pages.items()
        if page
    }
    body = document(call, kind, rows[(number - 1) * size : number * size])
    return Answer(
        200,
        body | {"meta": {"record-count": len(rows), "page-count": last}, "links": links},
        content_type=MEDIA,
    )


# Writing


def insert(call, kind, fields):
    now = call.now.isoformat(timespec="milliseconds")
    return call.create(kind, {"id": str(call.uuid())} | fields | {"created-at": now, "updated-at": now})


def change(call, entity, fields):
    return call.update(entity, fields | {"updated-at": call.now.isoformat(timespec="milliseconds")})


def normal_lot(value):
    match = re.fullmatch(r"([A-Za-z])[ /-]?([0-9]{1,4})", value.strip())
    return match and f"{match[1].upper()}/{int(match[2]):04}"


def parsed(form, value):
    """A value as it is stored, and what is wrong with it, if anything."""
    if isinstance(form, list):
        return value, None if value in form else f"must be one of {', '.join(form)}"
    if form == "number":
        return (
            (math.ceil(value), None)
            if type(value) in (int, float) and 0 < value < math.inf
            else (None, "must be a number above 0")
        )
    if form == "boolean":
        return value, None if isinstance(value, bool) else "must be true or false"
    if form == "date":
        return (day.isoformat(), None) if (day := as_date(value)) else (None, "must be a date")
    text = str(value).strip()
    if form == "email":
        return text, None if "@" in text else "must be an email address"
    if form == "lot":
        return normal_lot(text), None if normal_lot(text) else "must be a sheet letter and a number"
    return text, None


def json_body(call):
    if not call.raw or isinstance(call.body, str):
        plain(call, 400, "Bad Request")
    return mapping(call, call.body)


def submitted(call, kind, old=None):
    """The valid fields of a document that creates a record, or that changes `old`."""
    data = json_body(call).get("data")
    if not isinstance(data, dict):
        fail(call, error(400, 100, "Malformed document", "data is missing", pointer="/data"))
    if data.get("type") != kind or (old is not None and data.get("id") != old["id"]):
        fail(call, error(409, 101, "Wrong resource", f"Expected this {kind[:-1]}", pointer="/data"))
    attributes, relationships = data.get("attributes", {}), data.get("relationships", {})
    fields, errors = {}, []

    def sent(name, members):
        if old is not None and not isinstance(members, (dict, list, str)):
            plain(call, 500, "Server error")
        return old is None or name in members

    for name, (form, default) in WRITABLE[kind].items():
        if not sent(name, attributes):
            continue
        value = mapping(call, attributes).get(name)
        if value not in (None, ""):
            fields[name], wrong = parsed(form, value)
            errors += [invalid(name, wrong)] if wrong else []
        elif default is REQUIRED:
            errors.append(invalid(name, "is required"))
        else:
            fields[name] = default
    for name, required in LINKS.get(kind, {}).items():
        if not sent(name, relationships):
            continue
        if link := mapping(call, mapping(call, relationships).get(name, {})).get("data"):
            fields[name] = fetch(call, TO_ONE[kind][name], mapping(call, link).get("id"))["id"]
        elif required:
            errors.append(invalid_link(name, "is required"))
        else:
            fields[name] = None
    if errors:
        fail(call, *errors)
    return fields


# Each rule gets the fields sent, and the old record if there is one, and gives the fields to add.


def unique(call, kind, name, sent, old):
    for other in call.find(kind) if name in sent else []:
        if other[name].lower() == sent[name].lower() and (old is None or other["id"] != old["id"]):
            fail(call, invalid(name, "is already registered", 203))
    return {}


def active_officer(call, sent):
    if sent.get("officer") and not call.get("officers", id=sent["officer"])["active"]:
        forbid(call, 320, "The officer is not active")


def applicant_rules(call, sent, old):
    return unique(call, "applicants", "email", sent, old)


def parcel_rules(call, sent, old):
    return unique(call, "parcels", "lot", sent, old)


def officer_rules(call, sent, old):
    if old is not None and sent.get("active") is False:
        for permit in call.find("permits", officer=old["id"], status="submitted"):
            change(call, permit, {"officer": None})
    return {}


def permit_rules(call, sent, old):
    active_officer(call, sent)
    if old is not None and set(sent) - {"description", "officer"}:
        expect(call, "permits", old, "draft")
    fields = {}
    if "applicant" in sent and not sent["applicant"]:
        fields["applicant"] = call.get("parcels", id=sent.get("parcel") or old["parcel"])["applicant"]
    if old is None:
        fields |= dict.fromkeys(["reference", "expires-on", "decision-note"]) | {
            "status": "draft",
            "conditions": [],
        }
    return fields


def inspection_rules(call, sent, old):
    fields = {}
    active_officer(call, sent)
    if old is None:
        permit = call.get("permits", id=sent["permit"])
        expect(call, "permits", permit, "issued")
        if call.get("inspections", permit=permit["id"], status="booked"):
            forbid(call, 330, "Another inspection is already booked")
        attempt = 1 + len(call.find("inspections", permit=permit["id"], stage=sent["stage"]))
        fields = {"status": "booked", "attempt": attempt, "officer": sent["officer"] or permit["officer"]}
    if "scheduled-on" in sent:
        day = date.fromisoformat(sent["scheduled-on"])
        if day.weekday() >= 4:  # Friday to Sunday move to Monday.
            day = later(call, day, 7 - day.weekday())
        fields["scheduled-on"] = day.isoformat()
    return fields


def later(call, day, days):
    try:
        return day + timedelta(days=days)
    except OverflowError:
        plain(call, 500, "Server error")


RULES = {
    "applicants": applicant_rules,
    "parcels": parcel_rules,
    "officers": officer_rules,
    "permits": permit_rules,
    "inspections": inspection_rules,
}
EDITABLE = {"permits": "draft", "inspections": "booked"}


# Routes of records

TEXT = {"type": "string"}
FORMS = {
    "text": TEXT,
    "email": TEXT | {"format": "email"},
    "lot": TEXT | {"description": "A letter and a number, as A/0112"},
    "number": {"type": "number"},
    "boolean": {"type": "boolean"},
    "date": TEXT | {"format": "date"},
}
ABOUT = {
    "applicants": "Add an applicant.",
    "parcels": "Register a parcel for its owner. Its lot must be unique.",
    "officers": "Add an officer.",
    "permits": "Draft a permit for a parcel. The applicant defaults to the parcel's owner.",
    "inspections": "Book an inspection for an issued permit. Friday to Sunday move to Monday; the officer defaults to the permit's.",
}


def obj(properties, required=()):
    return {"type": "object", "properties": properties} | ({"required": list(required)} if required else {})


def choice(values):
    return TEXT | {"enum": list(values)}


def write_schema(kind, new):
    attributes = {
        name: choice(form)
        if isinstance(form, list)
        else {"type": ["string", "null"]}
        if default is None
        else FORMS[form]
        for name, (form, default) in WRITABLE[kind].items()
    }
    needed = [name for name, (_, default) in WRITABLE[kind].items() if new and default is REQUIRED]
    data = {"type": choice([kind])} | ({} if new else {"id": TEXT}) | {"attributes": obj(attributes, needed)}
    required = ["type", "attributes" if new else "id"]
    if kind in LINKS:
        links = {
            name: obj(
                {"data": obj({"type": choice([TO_ONE[kind][name]]), "id": TEXT}, ["type", "id"])}, ["data"]
            )
            for name in LINKS[kind]
        }
        data["relationships"] = obj(links, [name for name, must in LINKS[kind].items() if new and must])
        required += ["relationships"] if new else []
    return obj({"data": obj(data, required)}, ["data"])


def read_query(kind):
    query = {
        f"fields[{each}]": TEXT | {"description": "Attributes to show, separated by commas"}
        for each in [kind, *TO_ONE[kind].values(), *TO_MANY.get(kind, [])]
    }
    if names := [*TO_ONE[kind], *TO_MANY.get(kind, [])]:
        query["include"] = TEXT | {"description": f"Any of {', '.join(names)}, separated by commas"}
    return query


def list_query(kind):
    query = read_query(kind) | {
        "sort": TEXT
        | {"description": f"Attributes separated by commas; a leading - descends. Default: {ORDER[kind]}"},
        "page[number]": {"type": "integer", "minimum": 1},
        "page[size]": {"type": "integer", "minimum": 1, "description": "8 by default, from 3 to 25"},
    }
    for name in [*STORED[kind], *TO_ONE[kind]]:
        if name in NUMBERS + DATES:
            query |= {
                f"filter[{name}][{each}]": {"type": "number"} if name in NUMBERS else FORMS["date"]
                for each in ("gte", "lte")
            }
        elif name in (
            "category",
            "zone",
            "grade",
            "active",
            "work-type",
            "status",
            "stage",
            "reason",
            *TO_ONE[kind],
        ):
            query[f"filter[{name}]"] = TEXT | {"description": "One value, or several separated by commas"}
    return query | ({"filter[q]": TEXT | {"description": "Text to search for"}} if kind in SEARCH else {})


def route(line, description, handler, **options):
    handler.__doc__ = description
    app.route(line, **options)(handler)


def named(handler, name):
    handler.__name__ = handler.__qualname__ = name
    return handler


def list_about(kind):
    return " Withdrawn permits are left out unless filter[status] asks for them." if kind == "permits" else ""


def record_routes(kind):
    noun, path = kind[:-1], f"{BASE}/{kind}"

    def index(call):
        return many(call, kind, call.find(kind), kind)

    def show(call):
        return one(call, kind, load(call, kind))

    def create(call):
        fields = submitted(call, kind)
        return one(call, kind, insert(call, kind, fields | RULES[kind](call, fields, None)), 201)

    def update(call):
        old = load(call, kind)
        if kind == "inspections":
            expect(call, kind, old, "booked")
        fields = submitted(call, kind, old)
        return one(call, kind, change(call, old, fields | RULES[kind](call, fields, old)))

    def delete(call):
        entity = load(call, kind)
        if kind in EDITABLE:
            expect(call, kind, entity, EDITABLE[kind])
        for other in {"applicants": ["parcels", "permits"], "permits": ["inspections"]}.get(kind, []):
            if call.get(other, **{noun: entity["id"]}):
                forbid(call, 310, f"The {noun} still has {other}")
        call.delete(entity)
        return Answer(204)

    state = f" It must be {EDITABLE[kind]}." if kind in EDITABLE else ""
    editable = (
        " Once it is submitted, only its description and officer can change." if kind == "permits" else state
    )
    route(
        f"GET {path}", f"List {kind}.{list_about(kind)}", named(index, f"list_{kind}"), query=list_query(kind)
    )
    if kind != "fees":
        route(f"GET {path}/{{id}}", f"Get one {noun}.", named(show, f"get_{noun}"), query=read_query(kind))
    if kind in RULES:
        route(
            f"POST {path}", ABOUT[kind], named(create, f"create_{noun}"), body_schema=write_schema(kind, True)
        )
        route(
            f"PATCH {path}/{{id}}",
            f"Change one {noun}.{editable}",
            named(update, f"update_{noun}"),
            body_schema=write_schema(kind, False),
        )
    if kind in ("applicants", "permits", "inspections"):
        route(
            f"DELETE {path}/{{id}}",
            f"Delete one {noun}.{state or ' It must have no parcels or permits.'}",
            named(delete, f"delete_{noun}"),
        )


def nested_route(parent, kind):
    def index(call):
        key = load(call, parent)["id"]
        return many(call, kind, call.find(kind, **{parent[:-1]: key}), f"{parent}/{key}/{kind}")

    description = f"List the {kind} of one {parent[:-1]}.{list_about(kind)}"
    route(
        f"GET {BASE}/{parent}/{{id}}/{kind}",
        description,
        named(index, f"list_{parent[:-1]}_{kind}"),
        query=list_query(kind),
    )


for _kind in TO_ONE:
    record_routes(_kind)
nested_route("applicants", "permits")
nested_route("permits", "inspections")
nested_route("permits", "fees")


# Actions


def meta(call):
    return (
        mapping(call, mapping(call, call.body or {}).get("meta", {}))
        if not isinstance(call.body, str)
        else {}
    )


def meta_value(call, name, allowed=None):
    value = meta(call).get(name)
    if not value or (allowed and value not in allowed):
        fail(call, error(422, 204, "Invalid meta", f"{name} is missing or unknown", pointer=f"/meta/{name}"))
    return value


def charge(call, permit, reason, amount, status="due"):
    insert(
        call,
        "fees",
        {
            "reason": reason,
            "amount": f"{amount:.2f}",
            "status": status,
            "receipt": None,
            "permit": permit["id"],
        },
    )


def application_fee(call, permit):
    return (
        120 if permit["work-type"] == "demolition" else 85 + 4.5 * math.ceil(permit["estimated-cost"] / 1000)
    )


@app.route(f"POST {BASE}/permits/{{id}}/actions/submit")
def submit_permit(call):
    """Submit a draft permit: it gets a reference, an officer and its fees. The floor area must fit the parcel."""
    permit = load(call, "permits")
    expect(call, "permits", permit, "draft")
    allowed = buildable(call, call.get("parcels", id=permit["parcel"]))
    if permit["floor-area-sqm"] > allowed and permit["work-type"] != "demolition":
        forbid(call, 302, f"The parcel allows {allowed} sqm")
    officers = [
        each
        for each in call.find("officers")
        if each["active"] and (each["grade"] == "senior" or not major(call, permit))
    ]
    officer = permit["officer"] or (
        min(officers, key=lambda each: caseload(call, each))["id"] if officers else None
    )
    charge(
        call,
        permit,
        "application",
        application_fee(call, permit),
        "waived" if charity(call, permit) else "due",
    )
    if heritage(call, permit):
        charge(call, permit, "heritage-review", 210)
    reference = f"{WORK[permit['work-type']][0]}-{permit['start-on'][2:4]}-{call.next('reference'):04}"
    return one(
        call,
        "permits",
        change(call, permit, {"status": "submitted", "reference": reference, "officer": officer}),
    )


@app.route(
    f"POST {BASE}/permits/{{id}}/actions/issue",
    body_schema=obj({"meta": obj({"conditions": {"type": "array", "items": TEXT}})}),
)
def issue_permit(call):
    """Issue a submitted permit whose fees are settled, with any conditions."""
    permit = load(call, "permits")
    expect(call, "permits", permit, "submitted")
    if owed := balance(call, permit):
        forbid(call, 303, f"Fees of {owed:.2f} are unpaid")
    conditions = meta(call).get("conditions", [])
    if not isinstance(conditions, list):
        plain(call, 500, "Server error")
    if heritage(call, permit):
        conditions = [HERITAGE_CONDITION, *conditions]
    expires = later(call, date.fromisoformat(permit["start-on"]), WORK[permit["work-type"]][1] - 1)
    return one(
        call,
        "permits",
        change(
            call, permit, {"status": "issued", "expires-on": expires.isoformat(), "conditions": conditions}
        ),
    )


@app.route(
    f"POST {BASE}/permits/{{id}}/actions/refuse",
    body_schema=obj({"meta": obj({"reason": TEXT}, ["reason"])}, ["meta"]),
)
def refuse_permit(call):
    """Refuse a submitted permit, with a reason. Its fees stay as they are."""
    permit = load(call, "permits")
    expect(call, "permits", permit, "submitted")
    reason = meta_value(call, "reason")
    return one(call, "permits", change(call, permit, {"status": "refused", "decision-note": reason}))


@app.route(f"POST {BASE}/permits/{{id}}/actions/withdraw")
def withdraw_permit(call):
    """Withdraw a submitted or issued permit. Its due fees become void, and its booked inspections are removed."""
    permit = load(call, "permits")
    expect(call, "permits", permit, *OPEN)
    for inspection in call.find("inspections", permit=permit["id"], status="booked"):
        call.delete(inspection)
    for fee in call.find("fees", permit=permit["id"], status="due"):
        change(call, fee, {"status": "void"})
    return one(call, "permits", change(call, permit, {"status": "withdrawn", "expires-on": None}))


@app.route(
    f"POST {BASE}/fees/{{id}}/actions/pay",
    body_schema=obj({"meta": obj({"method": choice(METHODS)}, ["method"])}, ["meta"]),
)
def pay_fee(call):
    """Pay a due fee, and get a receipt number."""
    fee = load(call, "fees")
    expect(call, "fees", fee, "due")
    method = meta_value(call, "method", list(METHODS))
    return one(
        call,
        "fees",
        change(call, fee, {"status": "paid", "receipt": f"{METHODS[method]}{call.next('receipt')}"}),
    )


RESULT = obj({"meta": obj({"result": choice(["passed", "failed"]), "notes": TEXT}, ["result"])}, ["meta"])


@app.route(f"POST {BASE}/inspections/{{id}}/actions/record", body_schema=RESULT)
def record_inspection(call):
    """Record a booked inspection's result. A failure adds a reinspection fee; a passed final completes the permit."""
    inspection = load(call, "inspections")
    expect(call, "inspections", inspection, "booked")
    fields = {
        "status": meta_value(call, "result", ["passed", "failed"]),
        "notes": meta(call).get("notes", inspection["notes"]),
    }
    permit = call.get("permits", id=inspection["permit"])
    if fields["status"] == "failed":
        charge(call, permit, "reinspection", 60 * inspection["attempt"])
    elif inspection["stage"] == "final":
        change(call, permit, {"status": "completed"})
    return one(call, "inspections", change(call, inspection, fields))


# Calls that the application does not have


def absent(line, status):
    def handler(call):
        plain(call, status, "Not Found" if status == 404 else "Method Not Allowed")

    method, path = line.split()
    route(
        f"{method} {BASE}/{path}",
        "Not supported.",
        named(handler, "no_" + re.sub(r"\W+", "_", line.lower()).strip("_")),
        tool=False,
    )


for _line in (
    "POST fees",
    "DELETE officers/{id}",
    "DELETE parcels/{id}",
    "PUT permits/{id}",
    "POST permits/{id}/inspections",
    "GET permits/{id}/actions/submit",
):
    absent(_line, 405)
for _line in (
    "POST permits/{id}/actions/{action}",
    "GET fees/{id}",
    "PATCH fees/{id}",
    "DELETE fees/{id}",
    "GET parcels/{id}/permits",
    "GET officers/{id}/permits",
    "GET officers/{id}/inspections",
    "GET applicants/{id}/parcels",
    "GET permits/{id}/parcel",
    "GET permits/{id}/relationships/fees",
):
    absent(_line, 404)
