# Model-written, by a coding agent that saw only this folder.
"""A caterer's order book (FastAPI): customers, venues, dishes, orders and payments."""

import re
from datetime import date
from decimal import ROUND_CEILING, ROUND_HALF_UP, Decimal

from tracetwin import Answer, Overrides

app = Overrides()
app.type("customers")
app.type("venues", references={"customer_id": "customers"})
app.type("dishes")
app.type(
    "orders",
    references={"customer_id": "customers", "venue_id": "venues"},
    ungraded=["revision", "updated_at"],
)
app.type("lines", references={"order_id": "orders", "dish_id": "dishes"})
app.type("payments", references={"order_id": "orders"})
for name, start in {
    "customers": 9,
    "venues": 9,
    "dishes": 14,
    "orders": 1013,
    "lines": 27,
    "payments": 4,
}.items():
    app.counter(name, start=start)

COURSES = ["canape", "main", "side", "dessert", "drink"]
STATUSES = ["draft", "quoted", "confirmed", "in_prep", "delivered", "cancelled"]
MIN_PORTIONS = {"canape": 12, "main": 6, "side": 6, "dessert": 8, "drink": 1}
MONTHS = "JAN FEB MAR APR MAY JUN JUL AUG SEP OCT NOV DEC".split()
for month in MONTHS:
    app.counter(month, start={"FEB": 3, "MAR": 3, "APR": 5, "MAY": 4, "JUN": 2}.get(month, 1))
ZONE_FEES = {1: 15.0, 2: 27.5, 3: 48.0}
FREE_DELIVERY_FROM = 600  # the subtotal
SERVICE_FROM = 40  # guests
CARD_RATE, CARD_FLAT = 0.015, 0.20
COVERS_A_DAY = 200

# Schemas, and validation in pydantic's manner


def obj(required=(), **properties):
    return {"type": "object", "required": list(required), "properties": properties}


def nullable(schema):
    return schema | {"type": [schema["type"], "null"]}


def enum(values):
    return {"type": "string", "enum": values}


INT, BOOL, TEXT = {"type": "integer"}, {"type": "boolean"}, {"type": "string"}
NAME = TEXT | {"minLength": 2, "maxLength": 60}
DATE = TEXT | {"format": "date"}
COUNT = INT | {"minimum": 1}
MONEY = {"type": "number", "exclusiveMinimum": 0}
CUSTOMER = {
    "name": NAME,
    "email": TEXT | {"pattern": r"^[^@\s]+@[^@\s]+$"},
    "phone": nullable(TEXT),
    "on_account": BOOL,
}
VENUE = {
    "label": NAME,
    "postcode": TEXT | {"minLength": 5, "maxLength": 8},
    "zone": COUNT | {"maximum": 3},
    "is_default": BOOL,
}
DISH = {
    "name": NAME,
    "course": enum(COURSES),
    "price": MONEY,
    "min_portions": nullable(COUNT),
    "vegetarian": BOOL,
    "allergens": {"type": "array", "items": TEXT},
}
LINE = obj(["dish_id"], dish_id=INT, quantity=nullable(COUNT), note=nullable(TEXT))
ORDER = {
    "venue_id": nullable(INT),
    "event_date": DATE,
    "guests": INT | {"minimum": 4, "maximum": 200},
    "notes": TEXT,
    "lines": {"type": "array", "items": LINE, "minItems": 1},
}


def edit(members, *fixed):
    return obj(
        **{
            key: schema if isinstance(schema["type"], list) else nullable(schema)
            for key, schema in members.items()
            if key not in fixed
        }
    )


NEW_CUSTOMER, EDIT_CUSTOMER = obj(["name", "email"], **CUSTOMER), edit(CUSTOMER)
NEW_VENUE, EDIT_VENUE = obj(["label", "postcode"], **VENUE), edit(VENUE, "postcode")
NEW_DISH, EDIT_DISH = obj(["name", "course", "price"], **DISH), edit(DISH, "course")
NEW_ORDER, EDIT_ORDER = (
    obj(["customer_id", "event_date", "guests", "lines"], customer_id=INT, **ORDER),
    edit(ORDER),
)
EDIT_LINE = edit({"quantity": COUNT, "note": TEXT})
PAYMENT = obj(["amount"], amount=MONEY, method=enum(["transfer", "card", "cash"]))
CANCEL = obj(["reason"], reason=TEXT | {"minLength": 3})
PAGE = {"limit": COUNT | {"maximum": 50}, "offset": INT | {"minimum": 0}}


def sorts(*keys):
    return enum([sign + key for key in keys for sign in ("", "-")])


def fault(kind, loc, message, value, **ctx):
    return {"type": kind, "loc": loc, "msg": message, "input": value} | ({"ctx": ctx} if ctx else {})


def parse(value, schema, loc, errors):
    """Coerce a value to its schema, adding what is wrong with it to errors."""

    def bad(kind, message, **ctx):
        errors.append(fault(kind, loc, message, value, **ctx))

    kind = schema["type"]
    if isinstance(kind, list):
        if value is None:
            return None
        kind = kind[0]
    if "enum" in schema:
        if value in schema["enum"]:
            return value
        words = [repr(word) for word in schema["enum"]]
        expected = ", ".join(words[:-1]) + " or " + words[-1]
        return bad("literal_error", f"Input should be {expected}", expected=expected)
    if kind == "object":
        if not isinstance(value, dict):
            return bad(
                "model_attributes_type", "Input should be a valid dictionary or object to extract fields from"
            )
        out = {}
        for key, member in schema["properties"].items():
            if key in value:
                out[key] = parse(value[key], member, [*loc, key], errors)
            elif key in schema["required"]:
                errors.append(fault("missing", [*loc, key], "Field required", value))
        return out
    if kind == "array":
        if not isinstance(value, list):
            return bad("list_type", "Input should be a valid list")
        if not value and schema.get("minItems"):
            return bad(
                "too_short",
                "List should have at least 1 item after validation, not 0",
                field_type="List",
                min_length=1,
                actual_length=0,
            )
        return [parse(item, schema["items"], [*loc, i], errors) for i, item in enumerate(value)]
    if kind == "boolean":
        if not isinstance(value, (str, int, float)):
            return bad("bool_type", "Input should be a valid boolean")
        word = str(value).lower()
        if word in ("true", "1", "yes", "on", "t", "y"):
            return True
        if word in ("false", "0", "no", "off", "f", "n"):
            return False
        return bad("bool_parsing", "Input should be a valid boolean, unable to interpret input")
    if schema.get("format") == "date":
        if not isinstance(value, str):
            return bad("date_type", "Input should be a valid date")
        match = re.fullmatch(r"(\d{4})-(\d\d)-(\d\d)(?:[T ](\d\d:\d\d[\d:.]*)(?:Z|[+-]\d\d:?\d\d)?)?", value)
        if not match:
            why = (
                "input is too short"
                if len(value) < 10
                else "invalid character in year"
                if not value[:4].isdigit()
                else "invalid date separator, expected `-`"
            )
        else:
            try:
                day = date(int(match[1]), int(match[2]), int(match[3]))
            except ValueError:
                why = (
                    "day value is outside expected range"
                    if 1 <= int(match[2]) <= 12
                    else "month value is outside expected range of 1-12"
                )
            else:
                if (match[4] or "").strip("0:."):
                    return bad(
                        "date_from_datetime_inexact",
                        "Datetimes provided to dates should have zero time - e.g. be exact dates",
                    )
                return day.isoformat()
        return bad(
            "date_from_datetime_parsing", f"Input should be a valid date or datetime, {why}", error=why
        )
    if kind == "string":
        if not isinstance(value, str):
            return bad("string_type", "Input should be a valid string")
        if len(value) < schema.get("minLength", 0):
            return bad(
                "string_too_short",
                f"String should have at least {schema['minLength']} characters",
                min_length=schema["minLength"],
            )
        if len(value) > schema.get("maxLength", len(value)):
            return bad(
                "string_too_long",
                f"String should have at most {schema['maxLength']} characters",
                max_length=schema["maxLength"],
            )
        if "pattern" in schema and not re.search(schema["pattern"], value):
            return bad(
                "string_pattern_mismatch",
                f"String should match pattern '{schema['pattern']}'",
                pattern=schema["pattern"],
            )
        return value
    cast, short, noun = (int, "int", "integer") if kind == "integer" else (float, "float", "number")
    if not isinstance(value, (str, int, float)):
        return bad(f"{short}_type", f"Input should be a valid {noun}")
    if cast is int and isinstance(value, float) and not value.is_integer():
        return bad("int_from_float", "Input should be a valid integer, got a number with a fractional part")
    try:
        number = cast(value)
    except ValueError:
        article = "an" if cast is int else "a"
        return bad(
            f"{short}_parsing", f"Input should be a valid {noun}, unable to parse string as {article} {noun}"
        )
    if "minimum" in schema and number < schema["minimum"]:
        return bad(
            "greater_than_equal",
            f"Input should be greater than or equal to {schema['minimum']}",
            ge=schema["minimum"],
        )
    if "maximum" in schema and number > schema["maximum"]:
        return bad(
            "less_than_equal",
            f"Input should be less than or equal to {schema['maximum']}",
            le=schema["maximum"],
        )
    if "exclusiveMinimum" in schema and not number > 0:
        return bad("greater_than", "Input should be greater than 0", gt=0.0)
    return number


def read(call, body=None, query=None):
    """Validate the path, the query and the body, and give the body or else the query."""
    errors, out, query = [], {}, query or {}
    for key, value in call.parameters.items():
        parse(value, INT, ["path", key], errors)
    for key, schema in query.items():
        values = list(call.query_values(key))
        if values:
            out[key] = parse(
                values if schema["type"] == "array" else values[-1], schema, ["query", key], errors
            )
        elif schema.get("required"):
            errors.append(fault("missing", ["query", key], "Field required", None))
    if body and call.body is None:
        errors.append(fault("missing", ["body"], "Field required", None))
    elif body:
        out = parse(call.body, body, ["body"], errors)
    if errors:
        call.reject(422, {"detail": errors})
    return {
        key: value for key, value in out.items() if value is not None or key in ("phone", "venue_id", "note")
    }


# Shared rules


def fetch(call, kind, noun):
    key = int(call.parameters[f"{noun}_id"])
    return call.get(kind, id=key) or call.reject(404, {"detail": f"{noun.title()} {key} not found"})


def add(call, kind, fields):
    return call.create(kind, {"id": call.next(kind)} | fields)


def conflict(call, code, message):
    call.reject(409, {"detail": {"code": code, "message": message}})


def now(call):
    return call.now.replace(tzinfo=None).isoformat(timespec="microseconds")


def dec(value):
    return Decimal(str(value))


def money(value):
    return float(dec(value).quantize(Decimal("0.01"), ROUND_HALF_UP)) + 0.0


def round_up(value, step):
    return float((dec(value) / dec(step)).to_integral_value(ROUND_CEILING) * dec(step))


def pick(entity, names):
    return {name: entity[name] for name in names.split()}


def page(rows, query, view, default, keys):
    sort = query.get("sort", default)
    name = sort.lstrip("-")
    rows = sorted(rows, key=keys.get(name, lambda row: row[name]), reverse=sort.startswith("-"))
    limit, offset = query.get("limit", 10), query.get("offset", 0)
    return Answer(
        200,
        {
            "items": [view(row) for row in rows[offset : offset + limit]],
            "total": len(rows),
            "limit": limit,
            "offset": offset,
        },
    )


def by_name(row):
    return row["name"].lower().removeprefix("the ")


def charges(call, order):
    subtotal = money(sum(dec(line["unit_price"]) * line["quantity"] for line in lines_of(call, order)))
    service = round(subtotal * 0.125, 2) if order["guests"] >= SERVICE_FROM else 0.0
    fee = 0.0
    if subtotal < FREE_DELIVERY_FROM and order["venue_id"] is not None:
        fee = ZONE_FEES[call.get("venues", id=order["venue_id"])["zone"]]
    return {"subtotal": subtotal, "service_charge": service, "delivery_fee": fee}


def total(call, order):
    return money(sum(map(dec, charges(call, order).values())))


def paid(call, order):
    return money(sum(payment["amount"] for payment in call.find("payments", order_id=order["id"])))


def balance(call, order):
    return 0.0 if order["status"] == "cancelled" else money(total(call, order) - paid(call, order))


def deposit(call, order):
    if call.get("customers", id=order["customer_id"])["on_account"]:
        return 0.0
    return round_up(dec(total(call, order)) * Decimal("0.3"), 10)


# Customers


def customer_view(call, customer):
    orders = [
        order for order in call.find("orders", customer_id=customer["id"]) if order["status"] != "cancelled"
    ]
    owed = sum(balance(call, order) for order in orders if order["status"] == "delivered")
    return pick(customer, "name email phone on_account id") | {
        "order_count": len(orders),
        "outstanding": money(owed),
        "created_at": customer["created_at"],
    }


def claim_email(call, body, own=None):
    if "email" in body:
        body["email"] = body["email"].lower()
        other = call.get("customers", email=body["email"])
        if other and other["id"] != own:
            conflict(call, "email_in_use", f"{body['email']} is already a customer")


CUSTOMER_QUERY = dict(q=TEXT, on_account=BOOL, sort=sorts("name", "created_at"), **PAGE)


@app.route("GET /api/customers", query=CUSTOMER_QUERY)
def list_customers(call):
    """List customers, searching their names and emails with q."""
    query = read(call, query=CUSTOMER_QUERY)
    text = query.get("q", "").strip().lower()
    rows = [
        row
        for row in call.find("customers")
        if (text in row["name"].lower() or text in row["email"])
        and query.get("on_account") in (None, row["on_account"])
    ]
    return page(rows, query, lambda row: customer_view(call, row), "name", {"name": by_name})


@app.route("POST /api/customers", body_schema=NEW_CUSTOMER)
def create_customer(call):
    """Add a customer. Those on account pay no deposit."""
    body = read(call, NEW_CUSTOMER)
    claim_email(call, body)
    customer = add(call, "customers", {"phone": None, "on_account": False, "created_at": now(call)} | body)
    return Answer(201, customer_view(call, customer))


@app.route("GET /api/customers/{customer_id}")
def get_customer(call):
    """Show a customer, with what they owe on delivered orders."""
    read(call)
    return Answer(200, customer_view(call, fetch(call, "customers", "customer")))


@app.route("PATCH /api/customers/{customer_id}", body_schema=EDIT_CUSTOMER)
def edit_customer(call):
    """Change a customer's details."""
    body = read(call, EDIT_CUSTOMER)
    customer = fetch(call, "customers", "customer")
    claim_email(call, body, customer["id"])
    return Answer(200, customer_view(call, call.update(customer, body)))


@app.route("DELETE /api/customers/{customer_id}")
def delete_customer(call):
    """Delete a customer who has no orders, with their venues."""
    read(call)
    customer = fetch(call, "customers", "customer")
    if call.find("orders", customer_id=customer["id"]):
        conflict(call, "has_orders", "Customer has orders on file")
    for venue in venues_of(call, customer["id"]):
        call.delete(venue)
    call.delete(customer)
    return Answer(204)


# Venues


def venues_of(call, customer_id):
    return [
        venue
        for venue in call.find("venues")
        if venue.knows("customer_id") and venue["customer_id"] == customer_id
    ]


def default_venue(call, customer_id):
    return next((venue for venue in venues_of(call, customer_id) if venue["is_default"]), None)


def venue_view(venue):
    return pick(venue, "label postcode zone is_default id customer_id")


def prepare_venue(call, body, customer_id):
    if "postcode" in body:
        code = body["postcode"].replace(" ", "").upper()
        if not 4 <= len(code) <= 7:
            call.reject(500, "Internal Server Error", "text/plain; charset=utf-8")
        body["postcode"] = f"{code[:-3]} {code[-3:]}"
    if body.get("is_default"):
        for other in venues_of(call, customer_id):
            if other["is_default"]:
                call.update(other, {"is_default": False})


@app.route("GET /api/customers/{customer_id}/venues")
def list_venues(call):
    """List a customer's venues, the default first."""
    read(call)
    customer = fetch(call, "customers", "customer")
    venues = sorted(venues_of(call, customer["id"]), key=lambda venue: (not venue["is_default"], venue["id"]))
    return Answer(200, [venue_view(venue) for venue in venues])


@app.route("POST /api/customers/{customer_id}/venues", body_schema=NEW_VENUE)
def create_venue(call):
    """Add a venue for a customer. The first is their default; the zone sets the delivery fee."""
    body = read(call, NEW_VENUE)
    customer = fetch(call, "customers", "customer")
    prepare_venue(call, body, customer["id"])
    body["is_default"] = body.get("is_default") or not default_venue(call, customer["id"])
    return Answer(201, venue_view(add(call, "venues", {"zone": 1, "customer_id": customer["id"]} | body)))


@app.route("PATCH /api/venues/{venue_id}", body_schema=EDIT_VENUE)
def edit_venue(call):
    """Change a venue, or make it the customer's default."""
    body = read(call, EDIT_VENUE)
    venue = fetch(call, "venues", "venue")
    if not body.get("is_default"):
        body.pop("is_default", None)
    prepare_venue(call, body, venue["customer_id"])
    return Answer(200, venue_view(call.update(venue, body)))


@app.route("DELETE /api/venues/{venue_id}")
def delete_venue(call):
    """Delete a venue. If it was the default, the customer's oldest other venue takes over."""
    read(call)
    venue = fetch(call, "venues", "venue")
    if any(order.knows("venue_id") and order["venue_id"] == venue["id"] for order in call.find("orders")):
        conflict(call, "venue_in_use", "Venue is used by an order")
    others = [other for other in venues_of(call, venue["customer_id"]) if other["id"] != venue["id"]]
    if venue["is_default"] and others:
        call.update(others[0], {"is_default": True})
    call.delete(venue)
    return Answer(204)


# Dishes


def dish_view(dish):
    return pick(dish, "name course price min_portions vegetarian allergens id archived created_at")


def prepare_dish(call, body, own=None):
    if "price" in body:
        body["price"] = round_up(body["price"], "0.05")
    if "allergens" in body:
        body["allergens"] = sorted({word.strip().upper() for word in body["allergens"]})
    if "name" in body and any(
        d["name"].lower() == body["name"].lower() and d["id"] != own for d in call.find("dishes")
    ):
        conflict(call, "dish_exists", "A dish with this name exists")


DISH_QUERY = dict(
    q=TEXT,
    course=enum(COURSES),
    vegetarian=BOOL,
    free_from=TEXT,
    archived=BOOL,
    sort=sorts("name", "price"),
    **PAGE,
)


@app.route("GET /api/dishes", query=DISH_QUERY)
def list_dishes(call):
    """List the menu by course, or the archived dishes. free_from leaves out dishes with an allergen."""
    query = read(call, query=DISH_QUERY)
    avoid = {query["free_from"].upper()} if query.get("free_from") else set()
    rows = [
        row
        for row in call.find("dishes")
        if query.get("q", "").lower() in row["name"].lower()
        and query.get("course") in (None, row["course"])
        and query.get("vegetarian") in (None, row["vegetarian"])
        and not avoid & set(row["allergens"])
        and row["archived"] == query.get("archived", False)
    ]
    keys = {"course": lambda row: (COURSES.index(row["course"]), row["name"]), "name": by_name}
    return page(rows, query, dish_view, "course", keys)


@app.route("POST /api/dishes", body_schema=NEW_DISH)
def create_dish(call):
    """Add a dish. Its price is rounded up to the next 0.05."""
    body = read(call, NEW_DISH)
    prepare_dish(call, body)
    defaults = {
        "min_portions": MIN_PORTIONS[body["course"]],
        "vegetarian": False,
        "allergens": [],
        "archived": False,
        "created_at": now(call),
    }
    return Answer(201, dish_view(add(call, "dishes", defaults | body)))


@app.route("GET /api/dishes/{dish_id}")
def get_dish(call):
    """Show a dish."""
    read(call)
    return Answer(200, dish_view(fetch(call, "dishes", "dish")))


@app.route("PATCH /api/dishes/{dish_id}", body_schema=EDIT_DISH)
def edit_dish(call):
    """Change a dish. Draft orders follow the new price; others keep theirs."""
    body = read(call, EDIT_DISH)
    dish = fetch(call, "dishes", "dish")
    prepare_dish(call, body, dish["id"])
    for line in call.find("lines", dish_id=dish["id"]):
        if call.get("orders", id=line["order_id"])["status"] == "draft":
            call.update(
                line,
                {"unit_price": body.get("price", dish["price"]), "dish_name": body.get("name", dish["name"])},
            )
    return Answer(200, dish_view(call.update(dish, body)))


@app.route("DELETE /api/dishes/{dish_id}")
def delete_dish(call):
    """Delete a dish, or archive it if it has been ordered."""
    read(call)
    dish = fetch(call, "dishes", "dish")
    lines = call.find("lines")
    if any(line.knows("dish_id") and line["dish_id"] == dish["id"] for line in lines):
        call.update(dish, {"archived": True})
    else:
        call.delete(dish)
    return Answer(204)


# Orders


def lines_of(call, order):
    return call.find("lines", order_id=order["id"])


def order_summary(call, order):
    return (
        pick(order, "id reference status customer_id")
        | {"customer_name": call.get("customers", id=order["customer_id"])["name"]}
        | pick(order, "event_date guests")
        | {"total": total(call, order), "balance": balance(call, order)}
    )


def order_view(call, order):
    lines, allergens = [], set()
    for line in lines_of(call, order):
        dish = call.get("dishes", id=line["dish_id"])
        price = line["unit_price"]
        allergens.update(dish["allergens"])
        lines.append(
            pick(line, "id dish_id")
            | {"dish_name": line["dish_name"]}
            | {"quantity": line["quantity"], "unit_price": price}
            | {"line_total": money(dec(price) * line["quantity"]), "note": line["note"]}
        )
    return (
        order_summary(call, order)
        | pick(order, "venue_id revision notes")
        | {"lines": lines, "allergens": sorted(allergens)}
        | charges(call, order)
        | {"deposit_due": deposit(call, order), "paid": paid(call, order)}
        | pick(order, "cancel_reason created_at updated_at")
    )


def order_for(call, verb, *statuses):
    order = fetch(call, "orders", "order")
    if order["status"] not in statuses:
        conflict(call, "bad_status", f"Cannot {verb} an order that is {order['status']}")
    return order


def touch(call, order, **fields):
    return call.update(order, fields | {"updated_at": now(call)})


def revise(call, order):
    """After an edit, a quoted order goes back to draft as a new revision."""
    return touch(call, order, status="draft", revision=order["revision"] + (order["status"] == "quoted"))


def check_venue(call, venue_id, customer_id):
    if not call.get("venues", id=venue_id, customer_id=customer_id):
        call.reject(400, {"detail": "Venue does not belong to this customer"})


def add_line(call, order, line):
    dish = call.get("dishes", id=line["dish_id"]) or call.reject(
        400, {"detail": f"Unknown dish_id {line['dish_id']}"}
    )
    if dish["archived"]:
        conflict(call, "dish_archived", f"{dish['name']} is off the menu")
    quantity = line.get("quantity") or order["guests"]
    if other := call.get("lines", order_id=order["id"], dish_id=dish["id"]):
        call.update(other, {"quantity": other["quantity"] + quantity})
    else:
        add(
            call,
            "lines",
            {
                "order_id": order["id"],
                "dish_id": dish["id"],
                "dish_name": dish["name"],
                "unit_price": dish["price"],
                "note": line.get("note"),
                "quantity": max(quantity, dish["min_portions"]),
            },
        )


def line_of(call, order):
    line = fetch(call, "lines", "line")
    if line["order_id"] != order["id"]:
        call.reject(404, {"detail": f"Line {line['id']} not found"})
    return line


ORDER_QUERY = dict(
    status={"type": "array", "items": enum(STATUSES)},
    customer_id=INT,
    date_from=DATE,
    date_to=DATE,
    sort=sorts("event_date", "total", "guests"),
    **PAGE,
)


@app.route("GET /api/orders", query=ORDER_QUERY)
def list_orders(call):
    """List orders, the latest event first."""
    query = read(call, query=ORDER_QUERY)
    rows = [
        row
        for row in call.find("orders")
        if row["status"] in query.get("status", STATUSES)
        and query.get("customer_id") in (None, row["customer_id"])
        and query.get("date_from", "0") <= row["event_date"] <= query.get("date_to", "a")
    ]
    keys = {"total": lambda row: total(call, row)}
    return page(rows, query, lambda row: order_summary(call, row), "-event_date", keys)


@app.route("POST /api/orders", body_schema=NEW_ORDER)
def create_order(call):
    """Draft an order. A line's quantity defaults to the guests, and is raised to the dish's minimum."""
    body = read(call, NEW_ORDER)
    lines, customer_id = body.pop("lines", []), body["customer_id"]
    if not call.get("customers", id=customer_id):
        call.reject(400, {"detail": f"Unknown customer_id {customer_id}"})
    if "venue_id" not in body:
        venue = default_venue(call, customer_id)
        body["venue_id"] = venue["id"] if venue else None
    elif body["venue_id"] is not None:
        check_venue(call, body["venue_id"], customer_id)
    month = MONTHS[int(body["event_date"][5:7]) - 1]
    order = add(
        call,
        "orders",
        {
            "reference": f"{month}-{call.next(month):03}",
            "status": "draft",
            "revision": 1,
            "notes": "",
            "cancel_reason": None,
            "created_at": now(call),
        }
        | body,
    )
    for line in lines:
        add_line(call, order, line)
    return Answer(201, order_view(call, revise(call, order)))


@app.route("GET /api/orders/{order_id}")
def get_order(call):
    """Show an order with its lines and charges."""
    read(call)
    return Answer(200, order_view(call, fetch(call, "orders", "order")))


@app.route("PATCH /api/orders/{order_id}", body_schema=EDIT_ORDER)
def edit_order(call):
    """Change a draft or quoted order; lines replaces all its lines. A quoted order goes back to draft."""
    body = read(call, EDIT_ORDER)
    order = order_for(call, "edit", *(["draft", "quoted"] if set(body) - {"notes"} else STATUSES[:4]))
    if body.get("venue_id") is not None:
        check_venue(call, body["venue_id"], order["customer_id"])
    if not set(body) - {"notes"}:
        return Answer(200, order_view(call, touch(call, order, **body)))
    lines = body.pop("lines", None)
    order = call.update(order, body)
    if lines is not None:
        for line in lines_of(call, order):
            call.delete(line)
        for line in lines:
            add_line(call, order, line)
    return Answer(200, order_view(call, revise(call, order)))


@app.route("DELETE /api/orders/{order_id}")
def delete_order(call):
    """Delete a draft order."""
    read(call)
    order = order_for(call, "delete", "draft")
    if call.find("payments", order_id=order["id"]):
        conflict(call, "has_payments", "Order has payments")
    for line in lines_of(call, order):
        call.delete(line)
    call.delete(order)
    return Answer(204)


@app.route("POST /api/orders/{order_id}/lines", body_schema=LINE)
def create_line(call):
    """Add a dish to a draft or quoted order. A quoted order goes back to draft."""
    body = read(call, LINE)
    order = order_for(call, "edit", "draft", "quoted")
    add_line(call, order, body)
    return Answer(201, order_view(call, revise(call, order)))


@app.route("PATCH /api/orders/{order_id}/lines/{line_id}", body_schema=EDIT_LINE)
def edit_line(call):
    """Change the quantity or the note of an order's line."""
    body = read(call, EDIT_LINE)
    order = order_for(call, "edit", "draft", "quoted")
    line = line_of(call, order)
    if "quantity" in body:
        body["quantity"] = max(body["quantity"], call.get("dishes", id=line["dish_id"])["min_portions"])
    call.update(line, body)
    return Answer(200, order_view(call, revise(call, order)))


@app.route("DELETE /api/orders/{order_id}/lines/{line_id}")
def delete_line(call):
    """Remove a line from a draft or quoted order."""
    read(call)
    order = order_for(call, "edit", "draft", "quoted")
    line = line_of(call, order)
    if len(lines_of(call, order)) == 1:
        conflict(call, "last_line", "An order needs at least one line")
    call.delete(line)
    revise(call, order)
    return Answer(204)


@app.route("POST /api/orders/{order_id}/quote")
def quote_order(call):
    """Quote a draft order."""
    read(call)
    order = order_for(call, "quote", "draft")
    return Answer(200, order_view(call, touch(call, order, status="quoted")))


@app.route("POST /api/orders/{order_id}/confirm")
def confirm_order(call):
    """Confirm a quoted order whose deposit has been paid."""
    read(call)
    order = order_for(call, "confirm", "quoted")
    if paid(call, order) < deposit(call, order):
        conflict(call, "deposit_missing", f"Deposit of {deposit(call, order):.2f} not received")
    left = COVERS_A_DAY - sum(other["guests"] for other in booked(call, order["event_date"]))
    if order["guests"] > left:
        conflict(call, "kitchen_full", f"Only {left} covers left on {order['event_date']}")
    return Answer(200, order_view(call, touch(call, order, status="confirmed")))


@app.route("POST /api/orders/{order_id}/start")
def start_order(call):
    """Start preparing a confirmed order."""
    read(call)
    return Answer(200, order_view(call, touch(call, order_for(call, "start", "confirmed"), status="in_prep")))


@app.route("POST /api/orders/{order_id}/deliver")
def deliver_order(call):
    """Mark an order in preparation as delivered."""
    read(call)
    return Answer(
        200, order_view(call, touch(call, order_for(call, "deliver", "in_prep"), status="delivered"))
    )


@app.route("POST /api/orders/{order_id}/cancel", body_schema=CANCEL)
def cancel_order(call):
    """Cancel an order, and refund what was paid, less half the deposit if it was confirmed."""
    body = read(call, CANCEL)
    order = order_for(call, "cancel", "draft", "quoted", "confirmed")
    kept = deposit(call, order) / 2 if order["status"] == "confirmed" else 0
    if (amount := money(paid(call, order) - kept)) > 0:
        add(
            call,
            "payments",
            {
                "order_id": order["id"],
                "kind": "refund",
                "method": "transfer",
                "amount": -amount,
                "fee": 0.0,
                "created_at": now(call),
            },
        )
    return Answer(200, order_view(call, touch(call, order, status="cancelled", cancel_reason=body["reason"])))


# Payments and the prep sheet


def payment_view(payment):
    return pick(payment, "id order_id kind method amount fee created_at")


@app.route("GET /api/orders/{order_id}/payments")
def list_payments(call):
    """List an order's payments and refunds."""
    read(call)
    order = fetch(call, "orders", "order")
    return Answer(200, [payment_view(payment) for payment in call.find("payments", order_id=order["id"])])


@app.route("POST /api/orders/{order_id}/payments", body_schema=PAYMENT)
def create_payment(call):
    """Record a payment, by transfer unless another method is given. Cards carry a fee."""
    body = read(call, PAYMENT)
    order = order_for(call, "pay", *STATUSES[1:-1])
    amount, method = body["amount"], body.get("method", "transfer")
    if amount > balance(call, order):
        conflict(call, "overpayment", f"Balance is only {balance(call, order):.2f}")
    touch(call, order)
    return Answer(
        201,
        payment_view(
            add(
                call,
                "payments",
                {
                    "order_id": order["id"],
                    "kind": "deposit" if order["status"] == "quoted" else "balance",
                    "method": method,
                    "amount": amount,
                    "fee": round(amount * CARD_RATE + CARD_FLAT, 2) if method == "card" else 0.0,
                    "created_at": now(call),
                },
            )
        ),
    )


def booked(call, day):
    return [
        order for order in call.find("orders", event_date=day) if order["status"] in ("confirmed", "in_prep")
    ]


PREP_QUERY = {"day": DATE | {"required": True}}


@app.route("GET /api/prep-sheet", query=PREP_QUERY)
def prep_sheet(call):
    """Show the portions to prepare for a day's confirmed and started orders, with a tenth to spare."""
    ordered = {}
    for order in booked(call, read(call, query=PREP_QUERY)["day"]):
        for line in lines_of(call, order):
            ordered[line["dish_id"]] = ordered.get(line["dish_id"], 0) + line["quantity"]
    return Answer(
        200,
        [
            {
                "dish_id": key,
                "dish_name": call.get("dishes", id=key)["name"],
                "ordered": count,
                "to_prepare": (count * 11 + 9) // 10,
            }
            for key, count in sorted(ordered.items())
        ],
    )


@app.route("GET /api/venues/{venue_id}", tool=False)
def get_venue(call):
    """Not offered: list the customer's venues instead."""
    return Answer(405, {"detail": "Method Not Allowed"})


@app.route("DELETE /api/orders/{order_id}/payments/{payment_id}", tool=False)
def delete_payment(call):
    """Not offered: payments cannot be deleted."""
    return Answer(404, {"detail": "Not Found"})
