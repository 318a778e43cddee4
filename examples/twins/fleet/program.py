# Model-written, by a coding agent that saw only this folder.
"""A vehicle hire company's RPC API. Every answer is a 200; failures are {"ok": false, "error": ...}."""

import base64
import re
from datetime import date

from tracetwin import Answer, Overrides

app = Overrides()
app.type("branches", ungraded=["updated"])
app.type("vehicles", references={"branch": "branches"}, ungraded=["updated"])
app.type("drivers", ungraded=["updated"])
app.type(
    "hires",
    references={
        "vehicle": "vehicles",
        "driver": "drivers",
        "branch": "branches",
        "return_branch": "branches",
    },
    ungraded=["updated"],
)
app.type("charges", references={"hire": "hires"}, ungraded=["updated"])

TYPES = {
    "branch": "branches",
    "vehicle": "vehicles",
    "driver": "drivers",
    "hire": "hires",
    "charge": "charges",
}
DAY_RATES = {"mini": 2900, "saloon": 4400, "van": 6200, "prestige": 11500}
DEPOSITS = {"basic": 25000, "full": 5000}
OPEN = ("held", "confirmed", "out")
STATES = (*OPEN, "returned", "cancelled")
TIERS = ("blue", "silver", "gold")
KINDS = ("damage", "cleaning", "toll", "fine")
SERVICE_KM = 15000


# Schemas describe the tools; the handlers validate, one argument at a time, in the application's order.


def text(description, **more):
    return {"type": "string", "description": description, **more}


def number(description, **more):
    return {"type": "integer", "description": description, "minimum": 0, **more}


def choice(description, values):
    return text(description, enum=list(values))


def day(description):
    return text(description + " (YYYY-MM-DD)", format="date")


BRANCH, VEHICLE, DRIVER, HIRE = (text(f"The {name}'s id") for name in ("branch", "vehicle", "driver", "hire"))
NAME, PHONE, NOTE = text("Name"), text("Phone number"), text("A free note")
EMAIL = text("Email address", format="email")
AIRPORT = {"type": "boolean", "description": "Whether the branch is at an airport"}
GROUP = choice("Vehicle group", DAY_RATES)
RATE, ODOMETER = number("Price of one day, in minor units"), number("Odometer reading in km")
DATES = {"start": day("Pickup date"), "end": day("Return date")}
TERMS = DATES | {
    "cover": choice("Insurance cover; default basic", DEPOSITS),
    "return_branch": text("The return branch's id"),
}
PAGING = {
    "limit": number("Page size; default 6, at most 25", minimum=1),
    "cursor": text("next_cursor of the previous page"),
}
DIRECTION = choice("Sort direction", ("asc", "desc"))
LICENCE = text("Driving licence number, 8 to 16 letters and digits; only its last four characters are shown")
VERBS = {}


def fail(call, error, **more):
    call.reject(200, {"ok": False, "error": error, **more})


def invalid(call, name):
    fail(call, "invalid_argument", argument=name)


def method(verb, name, arguments, required=()):
    """Declare /v2/<name>. The handler gets (call, arguments) and gives the members beside "ok". Other arguments are ignored."""
    VERBS[name] = verb

    def declare(handler):
        def handle(call):
            if verb == "GET":
                given = {key: call.query_values(key)[0] for key in call.query}
            else:
                given = call.body
                if not call.raw or not isinstance(given, dict):
                    fail(call, "invalid_json")
            return Answer(200, {"ok": True} | (handler(call, given) or {}))

        handle.__name__, handle.__doc__ = handler.__name__, handler.__doc__
        if verb == "GET":
            query = {
                key: schema | ({"required": True} if key in required else {})
                for key, schema in arguments.items()
            }
            return app.route(f"GET /v2/{name}", query=query)(handle)
        schema = {"type": "object", "required": list(required), "properties": arguments}
        return app.route(f"POST /v2/{name}", body_schema=schema)(handle)

    return declare


def has(args, key):
    return args.get(key) not in (None, "")


def raw(call, args, key):
    return args[key] if has(args, key) else fail(call, "missing_argument", argument=key)


def string(call, args, key, pattern=None):
    value = str(raw(call, args, key)).strip()
    if not value or (pattern and not re.fullmatch(pattern, value)):
        invalid(call, key)
    return value


def integer(call, args, key, low=0, high=10_000_000):
    value = raw(call, args, key)
    if isinstance(value, str) and re.fullmatch(r"-?[0-9]{1,30}", value):
        value = int(value)
    if type(value) is not int or not low <= value <= high:
        invalid(call, key)
    return value


def one_of(call, args, key, values):
    value = raw(call, args, key)
    return value if value in tuple(values) else invalid(call, key)


def calendar_day(call, args, key):
    value = string(call, args, key, r"[0-9]{4}-[0-9]{2}-[0-9]{2}")
    try:
        date.fromisoformat(value)
    except ValueError:
        invalid(call, key)
    return value


def flag(args, key):
    return args.get(key) in (True, "true", "1")


def optional(args, key):
    """A free member, kept as sent. An empty one is None, which `make` and `change` leave out."""
    return {key: args[key] or None} if key in args else {}


# State


def need(call, noun, key):
    return call.get(TYPES[noun], id=key) or fail(call, f"{noun}_not_found")


def named(call, args, noun, key=None):
    return need(call, noun, string(call, args, key or noun))


def present(fields):
    return {key: value for key, value in fields.items() if value is not None}


def make(call, noun, fields):
    key = noun[0].upper() + "0" + call.token(7, "ABCDEFGHIJKLMNOPQRSTUVWXYZ234567")
    return call.create(TYPES[noun], {"id": key} | present(fields) | {"created": int(call.now.timestamp())})


def change(call, entity, fields):
    return call.replace(entity, present(dict(entity) | fields | {"updated": int(call.now.timestamp())}))


def in_state(call, noun, entity, *allowed):
    if entity["state"] not in allowed:
        fail(call, f"{noun}_wrong_state", state=entity["state"])


def bookings(call, vehicle):
    return [hire for hire in call.find("hires", vehicle=vehicle["id"]) if hire["state"] in OPEN]


# Lists


def listing(*sorts):
    return {"sort": choice(f"Sort key; default {sorts[0]}", sorts), "sort_dir": DIRECTION} | PAGING


def several(description, values):
    return text(f"{description}, separated by commas: " + ", ".join(values))


def page(call, args, name, rows, sorts, owners=(), among=(), search=()):
    """Filter, search, sort and page. A list with nothing to search finds nothing for any query."""
    for noun in owners:
        if has(args, noun):
            named(call, args, noun)  # looked up trimmed, but compared as sent
            rows = [row for row in rows if row[noun] == args[noun]]
    for key in among:
        if has(args, key):
            rows = [row for row in rows if row[key] in args[key].split(",")]
    if has(args, "query"):
        start = args["query"].lower()
        rows = [
            row
            for row in rows
            if any(word.startswith(start) for key in search for word in row[key].lower().split())
        ]
    key = one_of(call, args, "sort", sorts) if has(args, "sort") else sorts[0]
    descending = (
        one_of(call, args, "sort_dir", ("asc", "desc")) == "desc"
        if has(args, "sort_dir")
        else key == "created"
    )
    if key != "created":  # rows come oldest first
        rows = sorted(rows, key=lambda row: row[key])
    if descending:
        rows = rows[::-1]
    cursors = [base64.b64encode(f"next:{row['id']}:".encode()).decode() for row in rows]
    first = 0
    if has(args, "cursor"):
        first = cursors.index(args["cursor"]) if args["cursor"] in cursors else fail(call, "invalid_cursor")
    limit = integer(call, args, "limit", 1) if has(args, "limit") else 6
    last = first + min(limit, 25)
    answer = {
        name: rows[first:last],
        "response_metadata": {"next_cursor": cursors[last] if last < len(rows) else ""},
    }
    return answer | ({"warning": "limit_capped"} if limit > 25 else {})


# Branches


def branch_view(call, branch):
    parked = [
        v for v in call.find("vehicles", branch=branch["id"]) if v["state"] not in ("on_hire", "retired")
    ]
    return dict(branch) | {"num_vehicles": len(parked)}


@method("GET", "branches.list", listing("code", "name"))
def branches_list(call, args):
    """List the branches. num_vehicles counts those on site: not on hire, and not retired."""
    return page(
        call, args, "branches", [branch_view(call, b) for b in call.find("branches")], ("code", "name")
    )


@method("GET", "branches.info", {"branch": BRANCH}, ["branch"])
def branches_info(call, args):
    """Get one branch."""
    return {"branch": branch_view(call, named(call, args, "branch"))}


@method("POST", "branches.create", {"name": NAME, "is_airport": AIRPORT, "phone": PHONE}, ["name"])
def branches_create(call, args):
    """Open a branch. Its three-letter code is made from its name."""
    name = string(call, args, "name")
    if any(b["name"] == name for b in call.find("branches")):
        fail(call, "name_taken")
    letters = re.sub("[^A-Z]", "", name.upper())
    code = (letters[:1] + re.sub("[AEIOU]", "", letters[1:]) + "XX")[:3]
    fields = {"code": code, "name": name, "is_airport": flag(args, "is_airport"), "phone": args.get("phone")}
    return {"branch": branch_view(call, make(call, "branch", fields))}


@method(
    "POST",
    "branches.update",
    {"branch": BRANCH, "name": NAME, "is_airport": AIRPORT, "phone": PHONE},
    ["branch"],
)
def branches_update(call, args):
    """Change a branch. Its code stays."""
    branch, fields = named(call, args, "branch"), optional(args, "phone")
    if "name" in args:
        fields["name"] = string(call, args, "name")
    if "is_airport" in args:
        fields["is_airport"] = flag(args, "is_airport")
    return {"branch": branch_view(call, change(call, branch, fields))}


# Vehicles


def vehicle_view(vehicle):
    return dict(vehicle) | {"km_to_service": max(0, vehicle["service_at_km"] - vehicle["odometer_km"])}


def period(call, args):
    start, end = calendar_day(call, args, "start"), calendar_day(call, args, "end")
    days = (date.fromisoformat(end) - date.fromisoformat(start)).days
    if days <= 0:
        fail(call, "end_before_start")
    if days > 28:
        fail(call, "hire_too_long", max_days=28)
    return start, end, days


def is_free(call, vehicle, start, end, own=None):
    return not any(
        h["id"] != own and h["start"] <= end and start <= h["end"] for h in bookings(call, vehicle)
    )


GROUPS = several("Vehicle groups", DAY_RATES)
VEHICLE_SORTS = ("plate", "odometer_km", "day_rate", "created")


@method(
    "GET",
    "vehicles.list",
    {
        "branch": BRANCH,
        "group": GROUPS,
        "state": several("States", ("ready", "on_hire", "valet", "workshop", "retired")),
        "query": text("The start of the plate, or of a word of the model"),
        "include_retired": {"type": "boolean", "description": "Also list retired vehicles"},
    }
    | listing(*VEHICLE_SORTS),
)
def vehicles_list(call, args):
    """List vehicles by plate, leaving out retired ones unless asked."""
    rows = [
        vehicle_view(v)
        for v in call.find("vehicles")
        if flag(args, "include_retired") or v["state"] != "retired"
    ]
    return page(
        call, args, "vehicles", rows, VEHICLE_SORTS, ["branch"], ["group", "state"], ["plate", "model"]
    )


@method(
    "GET",
    "vehicles.available",
    DATES | {"branch": BRANCH, "group": GROUPS} | listing("day_rate", "plate"),
    ["start", "end"],
)
def vehicles_available(call, args):
    """List the vehicles that are free between two dates and not in the workshop, cheapest first."""
    start, end, _ = period(call, args)
    rows = [
        v
        for v in call.find("vehicles")
        if v["state"] not in ("retired", "workshop") and is_free(call, v, start, end)
    ]
    return page(
        call, args, "vehicles", [vehicle_view(v) for v in rows], ("day_rate", "plate"), ["branch"], ["group"]
    )


@method("GET", "vehicles.info", {"vehicle": VEHICLE}, ["vehicle"])
def vehicles_info(call, args):
    """Get one vehicle."""
    return {"vehicle": vehicle_view(named(call, args, "vehicle"))}


@method(
    "POST",
    "vehicles.create",
    {
        "plate": text(
            "Number plate, 5 to 10 letters and digits; stored in capitals, without spaces or hyphens"
        ),
        "model": text("Model"),
        "group": GROUP,
        "branch": BRANCH,
        "odometer_km": ODOMETER,
        "day_rate": RATE,
        "note": NOTE,
    },
    ["plate", "model", "group", "branch"],
)
def vehicles_create(call, args):
    """Add a vehicle to the fleet. The day rate, at least 1000, defaults to that of its group."""
    plate = re.sub(r"[\s-]", "", string(call, args, "plate").upper())
    if not re.fullmatch("[A-Z0-9]{5,10}", plate):
        invalid(call, "plate")
    model, group = string(call, args, "model"), one_of(call, args, "group", DAY_RATES)
    km = integer(call, args, "odometer_km") if has(args, "odometer_km") else 0
    if any(v["plate"] == plate for v in call.find("vehicles")):
        fail(call, "plate_taken")
    fields = {
        "plate": plate,
        "model": model,
        "group": group,
        "branch": named(call, args, "branch")["id"],
        "state": "ready",
    }
    fields["day_rate"] = integer(call, args, "day_rate", 1000) if has(args, "day_rate") else DAY_RATES[group]
    fields |= {"odometer_km": km, "fuel_eighths": 8, "service_at_km": (km // SERVICE_KM + 1) * SERVICE_KM}
    return {"vehicle": vehicle_view(make(call, "vehicle", fields | optional(args, "note")))}


@method(
    "POST",
    "vehicles.update",
    {"vehicle": VEHICLE, "model": text("Model"), "day_rate": RATE, "odometer_km": ODOMETER, "note": NOTE},
    ["vehicle"],
)
def vehicles_update(call, args):
    """Change a vehicle's model, day rate (at least 1000), odometer reading (upwards only) or note."""
    vehicle, fields = named(call, args, "vehicle"), optional(args, "note")
    if vehicle["state"] == "retired":
        fail(call, "vehicle_retired")
    if "odometer_km" in args:
        fields["odometer_km"] = integer(call, args, "odometer_km")
        if fields["odometer_km"] < vehicle["odometer_km"]:
            fail(call, "odometer_rollback")
    if "model" in args:
        fields["model"] = string(call, args, "model")
    if "day_rate" in args:
        fields["day_rate"] = integer(call, args, "day_rate", 1000)
    return {"vehicle": vehicle_view(change(call, vehicle, fields))}


@method("POST", "vehicles.release", {"vehicle": VEHICLE}, ["vehicle"])
def vehicles_release(call, args):
    """Release a vehicle from the valet or the workshop: ready and refuelled, and serviced if it was in the workshop."""
    vehicle = named(call, args, "vehicle")
    in_state(call, "vehicle", vehicle, "valet", "workshop")
    fields = {"state": "ready", "fuel_eighths": 8}
    if vehicle["state"] == "workshop":
        fields["service_at_km"] = vehicle["odometer_km"] + SERVICE_KM
    return {"vehicle": vehicle_view(change(call, vehicle, fields))}


@method("POST", "vehicles.move", {"vehicle": VEHICLE, "branch": BRANCH}, ["vehicle", "branch"])
def vehicles_move(call, args):
    """Move a vehicle that is ready or with the valet to another branch."""
    vehicle = named(call, args, "vehicle")
    in_state(call, "vehicle", vehicle, "ready", "valet")
    branch = named(call, args, "branch")
    if vehicle["branch"] == branch["id"]:
        fail(call, "already_at_branch")
    change(call, vehicle, {"branch": branch["id"]})


@method("POST", "vehicles.retire", {"vehicle": VEHICLE}, ["vehicle"])
def vehicles_retire(call, args):
    """Retire a vehicle that has no open hires. Its day rate becomes 0."""
    vehicle = named(call, args, "vehicle")
    in_state(call, "vehicle", vehicle, "ready", "valet", "workshop")
    if bookings(call, vehicle):
        fail(call, "vehicle_has_hires")
    change(call, vehicle, {"state": "retired", "day_rate": 0})


# Drivers. The seeded drivers' licences are stored masked, as they were never shown in full.


def tier(call, driver):
    days = sum(hire["price"]["days"] for hire in call.find("hires", driver=driver["id"], state="returned"))
    return "gold" if days >= 14 else "silver" if days >= 5 else "blue"


def driver_view(call, driver):
    returned = call.find("hires", driver=driver["id"], state="returned")
    return dict(driver) | {
        "licence": "****" + driver["licence"][-4:],
        "num_hires": len(returned),
        "tier": tier(call, driver),
    }


def driver_fields(call, args, own=None):
    readers = {
        "name": lambda: string(call, args, "name"),
        "email": lambda: string(call, args, "email", r"[^@\s]+@[^@\s]+\.\w+").lower(),
        "born": lambda: calendar_day(call, args, "born"),
        "licence": lambda: string(call, args, "licence", "[A-Za-z0-9]{8,16}").upper(),
    }
    fields = {key: read() for key, read in readers.items() if not own or key in args}
    if own and any(d["id"] != own and d["email"] == fields.get("email") for d in call.find("drivers")):
        fail(call, "email_taken")
    return fields | optional(args, "phone")


DRIVER_SORTS = ("created", "name", "born")
PERSON = {"name": NAME, "email": EMAIL, "born": day("Date of birth"), "licence": LICENCE, "phone": PHONE}


@method(
    "GET",
    "drivers.list",
    {
        "tier": several("Loyalty tiers", TIERS),
        "query": text("The start of the email address, or of a word of the name"),
    }
    | listing(*DRIVER_SORTS),
)
def drivers_list(call, args):
    """List drivers, newest first."""
    rows = [driver_view(call, d) for d in call.find("drivers")]
    return page(call, args, "drivers", rows, DRIVER_SORTS, among=["tier"], search=["name", "email"])


@method("GET", "drivers.info", {"driver": DRIVER}, ["driver"])
def drivers_info(call, args):
    """Get one driver. num_hires counts returned hires."""
    return {"driver": driver_view(call, named(call, args, "driver"))}


@method("GET", "drivers.lookupByEmail", {"email": EMAIL}, ["email"])
def drivers_lookup_by_email(call, args):
    """Find a driver by email address."""
    driver = call.get("drivers", email=string(call, args, "email").lower()) or fail(call, "driver_not_found")
    return {"driver": driver_view(call, driver)}


@method("POST", "drivers.create", PERSON, ["name", "email", "born", "licence"])
def drivers_create(call, args):
    """Register a driver. A known email address gives the existing driver, with a warning."""
    fields = driver_fields(call, args)
    if known := call.get("drivers", email=fields["email"]):
        return {"driver": driver_view(call, known), "warning": "already_registered"}
    if any(d["licence"] == fields["licence"] for d in call.find("drivers")):
        fail(call, "licence_taken")
    return {"driver": driver_view(call, make(call, "driver", fields | {"is_blocked": False}))}


@method("POST", "drivers.update", {"driver": DRIVER} | PERSON, ["driver"])
def drivers_update(call, args):
    """Change a driver's details."""
    driver = named(call, args, "driver")
    return {"driver": driver_view(call, change(call, driver, driver_fields(call, args, driver["id"])))}


@method("POST", "drivers.block", {"driver": DRIVER, "reason": text("Why")}, ["driver", "reason"])
def drivers_block(call, args):
    """Block a driver from making hires, and cancel their held ones."""
    driver = named(call, args, "driver")
    if driver["is_blocked"]:
        fail(call, "already_blocked")
    change(call, driver, {"is_blocked": True, "block_reason": string(call, args, "reason")})
    for hire in call.find("hires", driver=driver["id"], state="held"):
        change(call, hire, {"state": "cancelled", "cancel_reason": "driver_blocked"})


@method("POST", "drivers.unblock", {"driver": DRIVER}, ["driver"])
def drivers_unblock(call, args):
    """Lift a driver's block."""
    driver = named(call, args, "driver")
    if not driver["is_blocked"]:
        fail(call, "not_blocked")
    change(call, driver, {"is_blocked": False, "block_reason": None})


@method("POST", "drivers.delete", {"driver": DRIVER}, ["driver"])
def drivers_delete(call, args):
    """Delete a driver who has no hires, in any state."""
    driver = named(call, args, "driver")
    if call.find("hires", driver=driver["id"]):
        fail(call, "driver_has_hires")
    call.delete(driver)


# Hires


def hire_view(call, hire):
    charged = sum(c["amount"] for c in call.find("charges", hire=hire["id"]) if not c["is_waived"])
    due = 0 if hire["state"] == "cancelled" else hire["price"]["subtotal"]
    return dict(hire) | {"charges_total": charged, "total": due + charged}


def terms(call, args, own=None):
    """Check and price a booking, at today's rate and tier, from where the vehicle is now."""
    vehicle, driver = named(call, args, "vehicle"), named(call, args, "driver")
    start, end, days = period(call, args)
    cover = one_of(call, args, "cover", DEPOSITS) if has(args, "cover") else "basic"
    branch = need(call, "branch", vehicle["branch"])
    back = named(call, args, "branch", "return_branch") if has(args, "return_branch") else branch
    young = int(start[:4]) - int(driver["born"][:4]) < 25  # by calendar years
    if driver["is_blocked"]:
        fail(call, "driver_blocked")
    if vehicle["state"] == "retired":
        fail(call, "vehicle_retired")
    if young and vehicle["group"] == "prestige":
        fail(call, "driver_too_young")
    if not is_free(call, vehicle, start, end, own):
        fail(call, "vehicle_unavailable")
    rental = vehicle["day_rate"] * (days - days // 7)  # every seventh day is free
    lines = {
        "rental": rental,
        "cover": 950 * min(days, 10) * (cover == "full"),
        "young_driver": 1200 * days * young,
        "airport": 1800 * branch["is_airport"],
        "one_way": 4500 * (back["id"] != branch["id"]),
        "loyalty": -(rental * {"blue": 0, "silver": 5, "gold": 10}[tier(call, driver)] // 100),
    }
    price = (
        {"days": days}
        | {name: amount for name, amount in lines.items() if amount}
        | {"subtotal": sum(lines.values())}
    )
    parties = {
        "vehicle": vehicle["id"],
        "driver": driver["id"],
        "branch": branch["id"],
        "return_branch": back["id"],
    }
    return parties | {"start": start, "end": end, "cover": cover, "included_km": 200 * days, "price": price}


HIRE_SORTS = ("created", "start", "total")
BOOKING = {"vehicle": VEHICLE, "driver": DRIVER} | TERMS


@method(
    "GET",
    "hires.list",
    {
        "state": several("States", STATES),
        "driver": DRIVER,
        "vehicle": VEHICLE,
        "branch": BRANCH,
        "oldest": day("Earliest start date"),
        "latest": day("Latest start date"),
    }
    | listing(*HIRE_SORTS),
)
def hires_list(call, args):
    """List hires, newest first."""
    rows = [
        h
        for h in call.find("hires")
        if args.get("oldest", "") <= h["start"] <= (args.get("latest") or h["start"])
    ]
    return page(
        call,
        args,
        "hires",
        [hire_view(call, h) for h in rows],
        HIRE_SORTS,
        ["driver", "vehicle", "branch"],
        ["state"],
    )


@method("GET", "hires.info", {"hire": HIRE}, ["hire"])
def hires_info(call, args):
    """Get one hire, with its price and the total of its charges."""
    return {"hire": hire_view(call, named(call, args, "hire"))}


@method("GET", "hires.quote", BOOKING, ["vehicle", "driver", "start", "end"])
def hires_quote(call, args):
    """Price a hire without booking it. It fails where the booking would."""
    return {"price": terms(call, args)["price"]}


@method("POST", "hires.create", BOOKING | {"note": NOTE}, ["vehicle", "driver", "start", "end"])
def hires_create(call, args):
    """Hold a vehicle for a driver, from the vehicle's branch, for 1 to 28 days."""
    fields = terms(call, args) | optional(args, "note")
    prefix = need(call, "branch", fields["branch"])["code"] + "-"
    ref = f"{prefix}{401 + sum(hire['ref'].startswith(prefix) for hire in call.find('hires'))}"
    return {"hire": hire_view(call, make(call, "hire", {"ref": ref, "state": "held"} | fields))}


@method("POST", "hires.update", {"hire": HIRE} | BOOKING | {"note": NOTE}, ["hire"])
def hires_update(call, args):
    """Change a held or confirmed hire, and price it again. New dates put it back on hold."""
    hire = named(call, args, "hire")
    in_state(call, "hire", hire, "held", "confirmed")
    fields = terms(call, dict(hire) | args, hire["id"]) | optional(args, "note")
    if (fields["start"], fields["end"]) != (hire["start"], hire["end"]):
        fields["state"] = "held"
    return {"hire": hire_view(call, change(call, hire, fields))}


@method("POST", "hires.confirm", {"hire": HIRE}, ["hire"])
def hires_confirm(call, args):
    """Confirm a held hire, and take its deposit."""
    hire = named(call, args, "hire")
    in_state(call, "hire", hire, "held")
    return {
        "hire": hire_view(
            call, change(call, hire, {"state": "confirmed", "deposit": DEPOSITS[hire["cover"]]})
        )
    }


@method("POST", "hires.pickup", {"hire": HIRE}, ["hire"])
def hires_pickup(call, args):
    """Hand over the vehicle of a confirmed hire. The vehicle must be ready."""
    hire = named(call, args, "hire")
    in_state(call, "hire", hire, "confirmed")
    vehicle = need(call, "vehicle", hire["vehicle"])
    in_state(call, "vehicle", vehicle, "ready")
    change(call, vehicle, {"state": "on_hire"})
    return {"hire": hire_view(call, change(call, hire, {"state": "out", "out_km": vehicle["odometer_km"]}))}


@method(
    "POST",
    "hires.return",
    {
        "hire": HIRE,
        "odometer_km": ODOMETER,
        "fuel_eighths": number("Fuel left, in eighths; default 8", maximum=8),
    },
    ["hire", "odometer_km"],
)
def hires_return(call, args):
    """Take a vehicle back, and charge for extra km and fuel below 7/8. It goes to the valet, or the workshop if a service is due."""
    hire = named(call, args, "hire")
    in_state(call, "hire", hire, "out")
    km = integer(call, args, "odometer_km")
    fuel = integer(call, args, "fuel_eighths", 0, 8) if has(args, "fuel_eighths") else 8
    if km < hire["out_km"]:
        fail(call, "odometer_rollback")
    over = km - hire["out_km"] - hire["included_km"]
    if over > 0:
        charge(call, hire, kind="mileage", amount=18 * over, memo=f"{over} km over")
    if fuel < 7:
        charge(call, hire, kind="fuel", amount=900 * (8 - fuel), memo=f"{fuel}/8 on return")
    vehicle = need(call, "vehicle", hire["vehicle"])
    state = "workshop" if km >= vehicle["service_at_km"] else "valet"
    change(
        call,
        vehicle,
        {"state": state, "branch": hire["return_branch"], "odometer_km": km, "fuel_eighths": fuel},
    )
    return {"hire": hire_view(call, change(call, hire, {"state": "returned", "in_km": km}))}


@method("POST", "hires.cancel", {"hire": HIRE, "reason": text("Why")}, ["hire"])
def hires_cancel(call, args):
    """Cancel a held or confirmed hire, and release its deposit. A confirmed one costs one day's rate, except for gold drivers."""
    hire = named(call, args, "hire")
    in_state(call, "hire", hire, "held", "confirmed")
    if hire["state"] == "confirmed" and tier(call, need(call, "driver", hire["driver"])) != "gold":
        charge(call, hire, kind="cancellation", amount=need(call, "vehicle", hire["vehicle"])["day_rate"])
    fields = {"state": "cancelled", "cancel_reason": args.get("reason") or "unspecified", "deposit": None}
    return {"hire": hire_view(call, change(call, hire, fields))}


# Charges


def charge(call, hire, **fields):
    return make(call, "charge", {"hire": hire["id"]} | fields | {"is_waived": False})


@method(
    "GET",
    "charges.list",
    {"hire": HIRE, "kind": several("Kinds", (*KINDS, "fuel", "mileage", "cancellation"))}
    | listing("created", "amount"),
)
def charges_list(call, args):
    """List charges, newest first, waived ones too."""
    return page(
        call,
        args,
        "charges",
        [dict(c) for c in call.find("charges")],
        ("created", "amount"),
        ["hire"],
        ["kind"],
    )


@method(
    "POST",
    "charges.add",
    {
        "hire": HIRE,
        "kind": choice("Kind of charge", KINDS),
        "amount": number("Amount, in minor units", minimum=1),
        "memo": NOTE,
    },
    ["hire", "kind", "amount"],
)
def charges_add(call, args):
    """Add a charge to a hire that is out or returned. Damage is capped at the deposit, and a fine costs 1500 more."""
    hire = named(call, args, "hire")
    in_state(call, "hire", hire, "out", "returned")
    kind, amount = one_of(call, args, "kind", KINDS), integer(call, args, "amount", 1)
    if kind == "damage":
        amount = min(amount, hire["deposit"])
    if kind == "fine":
        amount += 1500
    return {"charge": dict(charge(call, hire, kind=kind, amount=amount, memo=args.get("memo")))}


@method("POST", "charges.waive", {"charge": text("The charge's id")}, ["charge"])
def charges_waive(call, args):
    """Waive a charge other than a fine, so that it no longer counts in its hire's total."""
    found = named(call, args, "charge")
    if found["is_waived"]:
        fail(call, "already_waived")
    if found["kind"] == "fine":
        fail(call, "cant_waive_fine")
    return {"charge": dict(change(call, found, {"is_waived": True}))}


# Anything else under /v2


def stray(call):
    """Not a method of the API: it always fails."""
    name = call.parameters["method"]
    if name in VERBS:
        fail(call, "wrong_http_method")
    if name not in ABSENT:
        call.refuse(f"whether the application has a method {name} is not known")
    fail(call, "unknown_method")


ABSENT = """auth.test branches.delete charges.delete charges.info charges.update drivers.search hires.delete hires.extend
hires.invoice vehicles.delete vehicles.search vehicles.service vehicles.unretire""".split()
app.route("GET /v2/{method}")(stray)
app.route("POST /v2/{method}")(stray)
