# Model-written, by a coding agent that saw only this folder.
"""A twin of NocoDB (API v2, on SQLite): one base, its tables, their records and links."""

import json
import math
import operator
import re
from datetime import date

from tracetwin import UNKNOWN, Answer, Overrides

app = Overrides()

BASE, SOURCE, USER, PREFIX = "pjy83ghbh06si1n", "bhiphicekqskjyh", "usecj46ukd0eb7sx", "nc_njiz__"
CLIENTS, JOBS = "mhjebwukjabc7du", "mf0nee9n6brpnau"
UNSEEN = ("mk04issa101o7xj", "msizsdsomug1fsg")  # Tools and Suppliers: only their names were shown
FK = "nc_njiz___clients_id"
STAMPS = ["CreatedAt", "UpdatedAt"]

app.type("tables", ungraded=["created_at", "updated_at", "view_id", "view_updated_at", "columns_hash"])
app.type("columns", references={"fk_model_id": "tables"}, ungraded=["created_at", "updated_at"])
app.type("clients", id="Id", ungraded=STAMPS)
app.type("jobs", id="Id", references={FK: "clients"}, ungraded=STAMPS)
# The records of tables that the caller creates.
app.type("rows", id=("_table", "Id"), references={"_table": "tables"}, ungraded=STAMPS, seed=[])

# What the records of Clients reveal of its columns; its definition was never shown.
CLIENT_COLUMNS = [
    {"title": "Id", "column_name": "id", "uidt": "ID", "id": "c0vte7ufc6tm47r"},
    {"title": "CreatedAt", "column_name": "created_at", "uidt": "CreatedTime"},
    {"title": "UpdatedAt", "column_name": "updated_at", "uidt": "LastModifiedTime"},
    {"title": "nc_created_by", "column_name": "created_by", "uidt": "CreatedBy"},
    {"title": "nc_updated_by", "column_name": "updated_by", "uidt": "LastModifiedBy"},
    {"title": "nc_order", "column_name": "nc_order", "uidt": "Order"},
    {"title": "Name", "column_name": "name", "uidt": "SingleLineText"},
    {"title": "Town", "column_name": "town", "uidt": "SingleLineText"},
    {"title": "Active", "column_name": "active", "uidt": "Checkbox"},
    {"title": "Email", "column_name": "email", "uidt": "Email"},
    {"title": "Jobs", "uidt": "Links", "id": "cvvyi5qrq6pxt82"},
]
HIDDEN = {"CreatedBy", "LastModifiedBy", "Order"}
AUTOMATIC = {"CreatedTime", "LastModifiedTime", "CreatedBy", "LastModifiedBy"}
LINKS = {"Links", "LinkToAnotherRecord"}
TEXT = {"SingleLineText", "LongText", "Email", "SingleSelect"}
NUMERIC = {"ID", "Number", "ForeignKey", "Formula", "Links"}
WRITABLE = TEXT | {"Number", "Date", "Checkbox", "ForeignKey"}


# ---------------------------------------------------------------- shared


def now(call):
    return call.now.strftime("%Y-%m-%d %H:%M:%S+00:00")


def new_id(call, prefix):
    return prefix + call.token(14, "abcdefghijklmnopqrstuvwxyz0123456789")


def compact(value):
    return json.dumps(value, separators=(",", ":"), ensure_ascii=False)


def done(status=200):
    return Answer(status, "true", "text/html; charset=utf-8")


def bad(call, message):
    call.reject(400, {"msg": message})


def missing(call, kind, *ids):
    noun = kind + ("s" if len(ids) > 1 else "")
    message = f"{noun} '{', '.join(map(str, ids))}' not found"
    call.reject(404, {"error": f"{kind.upper()}_NOT_FOUND", "message": message})


SHORT = {"w": "where", "s": "sort", "f": "fields", "l": "limit", "o": "offset"}


def query_of(call, *allowed):
    """The query under its long names. A parameter that is not implemented refuses the call."""
    query = {}
    for key in call.query:
        name, values = SHORT.get(key, key), call.query_values(key)
        if name not in allowed:
            call.refuse(f"The query parameter {key} is not implemented here")
        if name in query or (len(values) > 1 and name != "fields"):
            call.refuse(f"The query parameter {name} is repeated")
        if any(values):
            query[name] = ",".join(values)
    return query


def table_of(call):
    key = call.parameters["tableId"]
    table = call.get("tables", id=key)
    if not table and call.get("tables", title=key):
        call.refuse("Whether a table's title may stand for its id was never shown")
    return table or missing(call, "Table", key)


def number(text):
    if re.fullmatch(r"-?\d{1,15}(\.\d{1,15})?", text):
        return tidy(float(text))
    return None


def tidy(value):
    return int(value) if isinstance(value, float) and value.is_integer() else value


def is_date(value):
    try:
        return date.fromisoformat(value).isoformat() == value
    except (TypeError, ValueError):
        return False


class Sheet:
    """The records of one table."""

    def __init__(self, call, table):
        self.call, self.table, self.id = call, table, table["id"]
        if self.id in UNSEEN:
            call.refuse(f"The columns and records of {table['title']} were never shown")
        self.type = {CLIENTS: "clients", JOBS: "jobs"}.get(self.id, "rows")
        self.scope = {"_table": self.id} if self.type == "rows" else {}
        self.columns = (
            CLIENT_COLUMNS
            if self.id == CLIENTS
            else [dict(c) for c in call.find("columns", fk_model_id=self.id)]
        )
        self.shown = [c for c in self.columns if c["uidt"] not in HIDDEN]

    def rows(self):
        return sorted(self.call.find(self.type, **self.scope), key=lambda row: row["Id"])

    def row(self, key):
        if isinstance(key, bool) or not re.fullmatch(r"0|-?[1-9]\d{0,14}", str(key)):
            self.call.refuse("The answer to a record id that is not an integer was never shown")
        return self.call.get(self.type, Id=int(key), **self.scope)

    def column(self, name):
        for column in self.shown:
            if name in (column["title"], column.get("id")):
                return column
        self.call.refuse(f"The answer to a query on {name!r}, which is no visible field, was never shown")

    def value(self, row, column):
        if column["uidt"] == "Formula":
            return None if row["Hours"] is None else tidy(row["Hours"] * 40)
        if column["uidt"] == "Links":
            return len(self.call.find("jobs", **{FK: row["Id"]}))
        if column["uidt"] == "LinkToAnotherRecord":
            client = row[FK] is not None and self.call.get("clients", Id=row[FK])
            return {"Id": client["Id"], "Name": client["Name"]} if client else None
        return row[column["title"]]

    def scalar(self, row, column):
        """The value that filters and sorts see: of a linked record, its display value."""
        value = self.value(row, column)
        return value["Name"] if isinstance(value, dict) else value

    def fields(self, query, default=None):
        names = query.get("fields", default)
        if names in (None, "*"):
            return sorted(self.shown, key=lambda c: c["uidt"] in LINKS)
        chosen = [self.column(name) for name in names.split(",")]
        return [c for c in self.shown if c in chosen]

    def render(self, row, columns):
        return {c["title"]: self.value(row, c) for c in columns}

    def select(self, rows, query):
        if "where" in query:
            test = parse_where(self, query["where"])
            rows = [row for row in rows if test(row)]
        for key in reversed(query["sort"].split(",") if "sort" in query else []):
            column = self.column(key.removeprefix("-"))
            keyed = [(self.scalar(row, column), row) for row in rows]
            keyed.sort(key=lambda pair: (pair[0] is not None, pair[0]), reverse=key.startswith("-"))
            rows = [row for _, row in keyed]
        return rows

    def page(self, rows, query, default_fields=None):
        columns, rows = self.fields(query, default_fields), self.select(rows, query)
        limit, offset = number(query.get("limit", "")), number(query.get("offset", ""))
        limit = min(limit, 1000) if isinstance(limit, int) and limit > 0 else 25
        offset = offset if isinstance(offset, int) and offset > 0 else 0
        if offset and offset >= len(rows):
            self.call.reject(
                422, {"error": "INVALID_OFFSET_VALUE", "message": f"Offset value '{offset}' is invalid"}
            )
        page = tidy(offset / limit + 1)
        info = {"totalRows": len(rows), "page": page, "pageSize": limit, "isFirstPage": page == 1}
        info["isLastPage"] = page >= (math.ceil(len(rows) / limit) or 1)
        if offset % limit:
            del info["page"]
            info["offset"] = offset
        return {
            "list": [self.render(row, columns) for row in rows[offset : offset + limit]],
            "pageInfo": info,
        }


def open_sheet(call, *allowed):
    table = table_of(call)
    query = query_of(call, "viewId", *allowed)
    if "viewId" in query and query["viewId"] != table["view_id"]:
        call.refuse("Only the table's default view is known")
    return Sheet(call, table), query


# ---------------------------------------------------------------- filters

ORDERINGS = {
    "gt": operator.gt, "lt": operator.lt, "ge": operator.ge, "gte": operator.ge, "le": operator.le, "lte": operator.le,
}  # fmt: skip


def parse_where(sheet, text):
    """Turn `(a,eq,1)~and((b,gt,2)~or(c,blank))` into a test of a row. ~and binds tighter, as in SQL."""

    def fail():
        sheet.call.refuse(f"The filter {text!r} is malformed, or has a form that is not implemented")

    def term(rest):
        if rest.startswith("(("):
            test, rest = expression(rest[1:])
            return (test, rest[1:]) if rest.startswith(")") else fail()
        match = re.match(r"\(([^()]*)\)", rest) or fail()
        return comparison(sheet, match[1]), rest[match.end() :]

    def expression(rest):
        test, rest = term(rest)
        groups = [[test]]
        while match := re.match(r"~(and|or)", rest):
            test, rest = term(rest[match.end() :])
            if match[1] == "or":
                groups.append([])
            groups[-1].append(test)
        return (lambda row: any(all(t(row) for t in group) for group in groups)), rest

    test, rest = expression(text)
    return fail() if rest else test


def comparison(sheet, text):
    def fail():
        sheet.call.refuse(f"The comparison ({text}) is not implemented")

    parts = text.split(",")
    if len(parts) < 2 or any(p != p.strip() or p.startswith(("'", '"')) for p in parts):
        fail()
    column, op, args = sheet.column(parts[0]), parts[1], parts[2:]
    kind = column["uidt"]
    textual = kind in TEXT or kind == "LinkToAnotherRecord"

    def on(test):
        return lambda row: test(sheet.scalar(row, column))

    def operand(arg):
        if arg in ("", "null"):
            fail()
        if textual:
            return arg
        value = None
        if kind in NUMERIC:
            value = number(arg)
        elif kind == "Checkbox":
            value = {"1": 1, "0": 0, "true": 1, "false": 0}.get(arg)
        elif kind == "Date" and is_date(arg):
            value = arg
        return fail() if value is None else value

    if op in ("is", "isnot") and args in (["null"], ["blank"]):
        op, args = ("not" if op == "isnot" else "") + args[0], []
    if args in ([], [""]):
        if op in ("checked", "notchecked") and kind == "Checkbox":
            return on(lambda v: bool(v) == (op == "checked"))
        if op in ("blank", "notblank") and kind not in ("Links", "Checkbox"):
            return on(lambda v: (v in (None, "")) == (op == "blank"))
        if op in ("null", "notnull") and kind not in LINKS:
            return on(lambda v: (v is None) == (op == "null"))
        fail()
    if kind == "Date":
        if args[0] == "exactDate":
            args = args[1:]
        elif args == ["today"]:
            args = [now(sheet.call)[:10]]
        else:
            fail()
    if (op == "in" and kind in TEXT | {"ID", "Number", "ForeignKey"}) or (
        op in ("anyof", "nanyof") and kind == "SingleSelect"
    ):
        values = [operand(arg) for arg in args]
        return on(lambda v: (v in values) != (op == "nanyof"))
    if len(args) != 1:
        fail()
    value = operand(args[0])
    if op in ("eq", "neq"):
        if kind == "Checkbox":  # how an empty box compares is not known
            return on(lambda v: fail() if v is None else (v == value) == (op == "eq"))
        return on(lambda v: (v == value) == (op == "eq"))
    if op in ORDERINGS and (kind in NUMERIC or kind == "Date"):
        return on(lambda v: v is not None and ORDERINGS[op](v, value))
    if op in ("like", "nlike") and textual:
        pattern = value if value.startswith("%") or value.endswith("%") else f"%{value}%"
        regex = "".join({"%": ".*", "_": "."}.get(c) or re.escape(c) for c in re.sub("%+", "%", pattern))
        return on(
            lambda v: (v is not None and bool(re.fullmatch(regex, v, re.I | re.S | re.A))) == (op == "like")
        )
    fail()


# ---------------------------------------------------------------- records

RECORDS = "/api/v2/tables/{tableId}/records"
WHERE = {
    "type": "string",
    "description": "Such as (Status,eq,Todo)~and(Hours,gt,5) or (Due,lt,exactDate,2031-03-01). Operators: eq, neq, "
    "gt, ge, lt, le, like, nlike, in, anyof, nanyof, blank, notblank, checked, notchecked.",
}
FIELDS = {"type": "string", "description": "The fields to return, separated by commas."}
LISTING = {
    "where": WHERE,
    "sort": {
        "type": "string",
        "description": "Fields, separated by commas; -Field sorts in descending order.",
    },
    "fields": FIELDS,
    "limit": {"type": "integer", "minimum": 1, "description": "25 by default."},
    "offset": {"type": "integer", "minimum": 0},
}
VIEW = {"viewId": {"type": "string"}}
STRING = {"type": ["string", "null"]}
CELLS = {
    "Name": STRING, "Town": STRING, "Active": {"type": ["boolean", "null"]}, "Email": STRING, "Title": STRING,
    "Status": STRING | {"description": "Todo, Doing or Done"}, "Hours": {"type": ["number", "null"]},
    "Due": STRING | {"description": "YYYY-MM-DD"}, "Notes": STRING, FK: {"type": ["integer", "null"]},
}  # fmt: skip
KEY = {"type": "object", "required": ["Id"], "properties": {"Id": {"type": "integer"}}}


def one_or_many(schema):
    return {"anyOf": [schema, {"type": "array", "items": schema}]}


def items_of(call):
    items = call.body if isinstance(call.body, list) else [call.body]
    if not all(isinstance(item, dict) for item in items):
        call.refuse("The answer to a body that is neither a record nor a list of records was never shown")
    return items


def keys_of(call, items):
    keys = [item.get("Id", item.get("id")) for item in items]
    if None in keys or len(set(map(str, keys))) < len(keys):
        call.refuse("The answer to a missing or repeated Id was never shown")
    return keys


def ids_answer(call, keys):
    ids = [{"Id": key} for key in keys]
    return Answer(200, ids if isinstance(call.body, list) else ids[0])


def cell(call, column, value):
    """A value as the database stores it."""
    kind = column["uidt"]
    if value is None:
        return None
    if kind == "SingleSelect":
        options = [option["title"] for option in column["colOptions"]["options"]]
        if isinstance(value, str) and value:
            if value not in options:
                bad(
                    call,
                    f'Invalid option(s) "{value}" provided for column "{column["title"]}". '
                    f'Valid options are "{", ".join(options)}"',
                )
            return value
    elif kind == "Email":
        if isinstance(value, str) and re.fullmatch(r"[\w.+-]+@([a-zA-Z0-9-]+\.)+[a-zA-Z]{2,}|", value):
            return value
    elif kind in TEXT:
        if isinstance(value, str) and len(value) <= 100_000:
            return value
    elif kind == "Number":
        parsed = number(value) if isinstance(value, str) else value
        if type(parsed) in (int, float) and abs(parsed) < 1e14:
            return tidy(parsed)
    elif kind == "Date":
        if is_date(value):
            return value
    elif kind == "Checkbox":
        if value in (0, 1):
            return int(value)
    elif kind == "ForeignKey" and type(value) in (int, str) and (client := call.get("clients", Id=value)):
        return client["Id"]
    call.refuse(f"What {column['title']} does with the value {compact(value)[:60]} was never shown")


def cells(sheet, item, creating):
    """The validated cells that a record in a body sets. Members that name no column are ignored, as in NocoDB."""
    call, fields = sheet.call, {}
    for column in sheet.columns:
        title, kind = column["title"], column["uidt"]
        names = [name for name in (column.get("column_name"), title, column.get("id")) if name in item]
        if not names or (kind in ("ID", "Formula") and not creating):
            continue
        value = item[names[0]]
        if kind in AUTOMATIC and title in item:
            bad(call, f'Column "{title}" is auto generated and cannot be updated')
        elif kind in WRITABLE:
            fields[title] = cell(call, column, value)
        elif kind == "LinkToAnotherRecord" and creating and isinstance(call.body, dict) and FK not in item:
            if not isinstance(value, dict) or "Id" not in value:
                call.refuse(f"{title} takes a record with its Id")
            fields[FK] = cell(call, sheet.column(FK), value["Id"])
        else:
            call.refuse(f"What a write to {title} does was never shown")
    if sheet.id == CLIENTS and fields.get("Name", None if creating else "") is None:
        call.refuse("Whether a client needs a Name was never shown")
    return fields


def reject_null(sheet, fields, column, position):
    """SQLite's complaint about a required column, which quotes the statement."""
    call, name = sheet.call, sheet.table["table_name"]
    values = {c["column_name"]: fields[c["title"]] for c in sheet.columns if c["title"] in fields}
    values |= {"created_at": now(call), "created_by": USER, "nc_order": str(position)}
    values |= {"updated_at": None, "updated_by": None}

    def literal(value):
        if isinstance(value, str) and re.search(r"['\"\\\x00-\x1f]", value):
            call.refuse("How the database's error quotes this text was never shown")
        return "NULL" if value is None else f"'{value}'" if isinstance(value, str) else str(value)

    keys = sorted(values)
    message = (
        f"A constraint constraint was violated: insert into `{name}` ({', '.join(f'`{k}`' for k in keys)}) "
        f"values ({', '.join(literal(values[k]) for k in keys)}) - "
        f"SQLITE_CONSTRAINT: NOT NULL constraint failed: {name}.{column['column_name']}"
    )
    call.reject(400, {"error": "DATABASE_ERROR", "message": message, "code": "SQLITE_CONSTRAINT"})


@app.route(f"GET {RECORDS}", query=LISTING | VIEW)
def list_records(call):
    """List the records of a table, filtered, sorted and paged."""
    sheet, query = open_sheet(call, *LISTING)
    body = sheet.page(sheet.rows(), query)
    return Answer(200, body, headers={"xc-db-response": f"{call.random.uniform(10, 99):.3f}"})


@app.route(f"GET {RECORDS}/count", query={"where": WHERE} | VIEW)
def count_records(call):
    """Count the records of a table that match a filter."""
    sheet, query = open_sheet(call, "where", "limit", "offset", "fields")  # paging does not affect a count
    return Answer(200, {"count": len(sheet.select(sheet.rows(), query))})


@app.route(f"GET {RECORDS}/{{recordId}}", query={"fields": FIELDS})
def read_record(call):
    """Read one record of a table."""
    sheet, query = open_sheet(call, "fields")
    columns, key = sheet.fields(query), call.parameters["recordId"]
    return Answer(200, sheet.render(sheet.row(key) or missing(call, "Record", key), columns))


@app.route(
    f"POST {RECORDS}",
    body_schema=one_or_many({"type": "object", "properties": CELLS, "additionalProperties": True}),
)
def create_records(call):
    """Create a record, or a list of them. Clients has Name, Town, Active and Email; Jobs has Title (required), Status, Hours, Due and Notes."""
    sheet, _ = open_sheet(call)
    keys = []
    for fields in [cells(sheet, item, creating=True) for item in items_of(call)]:
        key = max((row["Id"] for row in sheet.rows()), default=0) + 1  # SQLite reuses the highest id
        for column in sheet.columns:
            if column.get("rqd") and column["uidt"] != "ID" and fields.get(column["title"]) is None:
                reject_null(sheet, fields, column, key)
        # Whether a checkbox that is left out is 0 or null was never shown.
        blank = {
            c["title"]: UNKNOWN if c["uidt"] == "Checkbox" else None
            for c in sheet.columns
            if c["uidt"] in WRITABLE
        }
        call.create(
            sheet.type, sheet.scope | {"Id": key, "CreatedAt": now(call), "UpdatedAt": None} | blank | fields
        )
        keys.append(key)
    return ids_answer(call, keys)


@app.route(
    f"PATCH {RECORDS}",
    body_schema=one_or_many(KEY | {"properties": KEY["properties"] | CELLS, "additionalProperties": True}),
)
def update_records(call):
    """Update a record, or a list of them: each has its Id and the fields to change."""
    sheet, _ = open_sheet(call)
    items = items_of(call)
    keys = keys_of(call, items)
    changes = [cells(sheet, item, creating=False) for item in items]
    rows = [sheet.row(key) or missing(call, "Record", f"{key}___[object Object]") for key in keys]
    for row, fields in zip(rows, changes, strict=False):
        if any(c.get("rqd") and fields.get(c["title"], "") is None for c in sheet.columns):
            call.refuse("The database's error for emptying a required field was never shown")
        call.update(row, fields | {"UpdatedAt": now(call)})
    return ids_answer(call, keys)


@app.route(f"DELETE {RECORDS}", body_schema=one_or_many(KEY))
def delete_records(call):
    """Delete a record, or a list of them, by Id. The jobs of a deleted client stay, unlinked."""
    sheet, _ = open_sheet(call)
    keys = keys_of(call, items_of(call))
    for key in keys:
        row = sheet.row(key) or missing(call, "Record", key if isinstance(key, str) else "unknown")
        if sheet.id == CLIENTS:
            for job in call.find("jobs", **{FK: row["Id"]}):
                call.update(job, {FK: None})
        call.delete(row)
    return ids_answer(call, keys)


# ---------------------------------------------------------------- links

LINKED = "/api/v2/tables/{tableId}/links/{linkFieldId}/records/{recordId}"


def link_of(call, *allowed):
    sheet, query = open_sheet(call, *allowed)
    key, field = call.parameters["recordId"], call.parameters["linkFieldId"]
    row = sheet.row(key) or missing(call, "Record", key)
    column = next((c for c in sheet.columns if c.get("id") == field), None)
    if column is None:
        if call.get("columns", id=field) or any(field == c.get("id") for c in CLIENT_COLUMNS):
            bad(call, "Column not belong to model")
        missing(call, "Field", field)
    if column["uidt"] not in LINKS:
        bad(call, "Column is not LTAR")
    return sheet, row, query


def set_links(call, linking):
    sheet, client, _ = link_of(call)
    if sheet.id != CLIENTS:
        call.refuse("Changing a link from the job's side was never shown: use the Jobs field of Clients")
    items = call.body if isinstance(call.body, list) else [call.body]
    if len({type(item) for item in items}) > 1:
        call.refuse("The answer to a list of mixed kinds was never shown")
    keys = keys_of(call, [item if isinstance(item, dict) else {"Id": item} for item in items])
    related = Sheet(call, call.get("tables", id=JOBS))
    jobs = [related.row(key) for key in keys]
    if not all(jobs):
        if not isinstance(items[0], dict):
            call.refuse("The answer to a bare id that does not exist was never shown")
        missing(call, "Record", *map(compact, items))  # NocoDB names every object that was sent
    for job in jobs:
        if not linking and job[FK] not in (None, client["Id"]):
            call.refuse("What unlinking another client's job does was never shown")
        call.update(job, {FK: client["Id"] if linking else None})
    if jobs:
        call.update(client, {"UpdatedAt": now(call)})


@app.route(f"GET {LINKED}", query=LISTING)
def list_linked_records(call):
    """List the records linked to a record. The link field Jobs of Clients is cvvyi5qrq6pxt82."""
    sheet, row, query = link_of(call, *LISTING)
    if sheet.id == CLIENTS:
        jobs = Sheet(call, call.get("tables", id=JOBS))
        if "where" in query and "offset" in query:
            call.refuse("Paging through filtered links was never shown")
        return Answer(200, jobs.page([job for job in jobs.rows() if job[FK] == row["Id"]], query, "Id,Title"))
    if query or row[FK] is None:
        call.refuse("This read of a link from the job's side was never shown")
    return Answer(200, sheet.value(row, sheet.column("Clients")))


@app.route(f"POST {LINKED}", body_schema=one_or_many(KEY))
def link_records(call):
    """Link jobs to a client, through the link field cvvyi5qrq6pxt82. A job leaves the client that it had."""
    set_links(call, linking=True)
    return done(201)


@app.route(f"DELETE {LINKED}", body_schema=one_or_many(KEY))
def unlink_records(call):
    """Unlink jobs from a client, through the link field cvvyi5qrq6pxt82."""
    set_links(call, linking=False)
    return done()


# ---------------------------------------------------------------- tables

OWNER = {"source_id": SOURCE, "base_id": BASE}
TABLE_META = {"hasNonDefaultViews": False}
ROLES = ("owner", "creator", "viewer", "editor", "commenter", "guest")
STORAGE = {  # uidt: (dt, dtxs)
    "ID": ("integer", " "), "CreatedTime": ("datetime", None), "LastModifiedTime": ("datetime", None),
    "CreatedBy": ("varchar", None), "LastModifiedBy": ("varchar", None), "Order": ("real", " "),
    "SingleLineText": ("varchar", None), "LongText": ("text", " "), "Number": ("integer", " "),
    "Date": ("date", None), "SingleSelect": ("text", " "),
}  # fmt: skip
CREATABLE = ["SingleLineText", "LongText", "Number", "Date", "SingleSelect"]
SYSTEM_COLUMNS = [c for c in CLIENT_COLUMNS if c["uidt"] in AUTOMATIC | HIDDEN]
COLOURS = "#cfdffe #d0f1fd #c2f5e8 #ffdaf6 #ffdce5 #fee2d5 #ffeab6 #d1f7c4 #ede2fe #eeeeee".split()
NAMES = {"title": {"type": "string"}, "table_name": {"type": "string"}}
OPTION = {
    "type": "object",
    "required": ["title"],
    "properties": {"title": {"type": "string"}, "color": {"type": "string"}},
}
COLUMN = {
    "type": "object",
    "required": ["title", "uidt"],
    "properties": {
        "title": {"type": "string"},
        "column_name": {"type": "string"},
        "uidt": {"type": "string", "enum": ["ID", *CREATABLE]},
        "rqd": {"type": "boolean"},
        "pv": {"type": "boolean"},
        "colOptions": {"type": "object", "properties": {"options": {"type": "array", "items": OPTION}}},
    },
}
NEW_TABLE = {
    "type": "object",
    "required": ["title", "columns"],
    "properties": NAMES | {"description": {"type": "string"}, "columns": {"type": "array", "items": COLUMN}},
}


def summary(table):
    return {
        "id": table["id"], **OWNER, "table_name": table["table_name"], "title": table["title"], "type": "table",
        "meta": dict(TABLE_META), "schema": None, "enabled": 1, "mm": 0, "tags": None, "pinned": None, "deleted": None,
        "order": table["order"], "created_at": table["created_at"], "updated_at": table["updated_at"],
        "description": table["description"], "synced": 0,
    }  # fmt: skip


def definition(call, table, fresh=False):
    if not table.knows("view_id"):
        call.refuse(f"The columns and views of {table['title']} were never shown")
    title, created = table["title"], table["created_at"]
    view = {
        "id": table["view_id"], **OWNER, "fk_model_id": table["id"], "title": title, "type": 3, "is_default": 1,
        "show_system_fields": None, "lock_type": "collaborative", "uuid": None, "password": None, "show": 1, "order": 1,
        "created_at": created, "updated_at": table["view_updated_at"], "meta": {}, "description": None,
        "created_by": None, "owned_by": None,
        "view": {"fk_view_id": table["view_id"], **OWNER, "uuid": None, "created_at": created, "updated_at": created,
                 "meta": None, "row_height": None},
    }  # fmt: skip
    if not fresh:
        parent = {"ptn": table["table_name"], "_ptn": title, "ptype": "table", "tn": title, "_tn": title}
        view = parent | {"table_meta": dict(TABLE_META)} | view | {"disabled": dict.fromkeys(ROLES, False)}
    columns = [dict(c) for c in call.find("columns", fk_model_id=table["id"])]
    return summary(table) | {
        "views": [view],
        "columns": columns,
        "columnsById": {c["id"]: c for c in columns},
        "columnsHash": table["columns_hash"],
    }


def check_base(call):
    if call.parameters["baseId"] != BASE:
        missing(call, "Base", call.parameters["baseId"])
    query_of(call)


def members(call, value, allowed, what):
    if not isinstance(value, dict):
        call.refuse(f"The answer to {what} that is not an object was never shown")
    if extra := sorted(set(value) - set(allowed)):
        call.refuse(f"What {', '.join(extra)} does in {what} was never shown")
    return value


def plain(call, name, what, pattern=r"\w([\w ()&-]{0,48}[\w)])?"):
    if not isinstance(name, str) or not re.fullmatch(pattern, name):
        call.refuse(f"The answer to this {what}, which is missing or unusual, was never shown")
    return name


def check_table_name(call, name):
    for table in call.find("tables"):
        if table["table_name"] == name:
            bad(call, "Duplicate table name")
        if table["table_name"].lower() == name.lower():
            call.refuse("The answer to table names that differ only in case was never shown")


def create_column(call, table, spec, order, display):
    kind, key = spec["uidt"], new_id(call, "c")
    primary, (dt, dtxs) = int(kind == "ID"), STORAGE[kind]
    fields = {
        "id": key, **OWNER, "fk_model_id": table["id"], "title": spec["title"], "column_name": spec["column_name"],
        "uidt": kind, "dt": dt, "np": None, "ns": None, "clen": None, "cop": None, "pk": primary,
        "pv": 1 if display else None, "rqd": int(bool(primary or spec.get("rqd"))), "un": primary, "ct": None,
        "ai": primary, "unique": None, "cdf": None, "cc": None, "csn": None, "dtx": "specificType", "dtxp": "",
        "dtxs": dtxs, "au": None, "validate": None, "virtual": None, "deleted": None,
        "system": 1 if kind in AUTOMATIC | HIDDEN else None, "order": order, "created_at": now(call),
        "updated_at": now(call), "meta": {"defaultViewColOrder": order, "defaultViewColVisibility": 1},
        "description": None, "readonly": 0,
    }  # fmt: skip
    if kind == "SingleSelect":
        options = members(call, spec.get("colOptions"), ["options"], "colOptions").get("options")
        if not isinstance(options, list) or not options:
            call.refuse("A SingleSelect without options was never shown")
        titles = [
            plain(call, members(call, o, OPTION["properties"], "an option").get("title"), "option")
            for o in options
        ]
        if len(set(titles)) < len(titles):
            call.refuse("The answer to repeated options was never shown")
        fields["dtxp"] = ",".join(f"'{title}'" for title in titles)
        fields["colOptions"] = {
            "options": [
                {"id": new_id(call, "s"), "fk_column_id": key, "title": option["title"],
                 "color": option.get("color", COLOURS[i % len(COLOURS)]), "order": i + 1, "base_id": BASE}
                for i, option in enumerate(options)
            ]
        }  # fmt: skip
    elif "colOptions" in spec:
        call.refuse(f"What colOptions does in a {kind} column was never shown")
    call.create("columns", fields)


@app.route("GET /api/v2/meta/bases/{baseId}/tables")
def list_tables(call):
    """List the tables of a base. The base is pjy83ghbh06si1n."""
    check_base(call)
    return Answer(200, {"list": [summary(t) for t in sorted(call.find("tables"), key=lambda t: t["order"])]})


@app.route("POST /api/v2/meta/bases/{baseId}/tables", body_schema=NEW_TABLE)
def create_table(call):
    """Create a table. Its first column is {"title": "Id", "column_name": "id", "uidt": "ID"}."""
    check_base(call)
    body = members(call, call.body, NEW_TABLE["properties"], "a new table")
    title = plain(call, body.get("title"), "title")
    name = plain(call, body.get("table_name", title), "table_name")
    if not isinstance(body.get("columns"), list) or not isinstance(body.get("description", ""), str):
        call.refuse(
            "The answer to a table without a list of columns, or with an odd description, was never shown"
        )
    if call.get("tables", title=title):
        bad(call, "Duplicate table alias")
    plain(call, name, "table_name", r"[\w -]+")
    name = name if name.startswith(PREFIX) else f"{PREFIX}_{name}"
    check_table_name(call, name)

    specs = []
    for spec in body["columns"]:
        members(call, spec, COLUMN["properties"], "a column")
        label = plain(call, spec.get("title"), "column title", r"[^\W_]([\w ()&-]{0,48}[\w)])?")
        if any(spec.get(flag, True) not in (True, False) for flag in ("rqd", "pv")):
            call.refuse("rqd and pv take true or false")
        column_name = plain(call, spec.get("column_name", label), "column_name", r"[A-Za-z][A-Za-z0-9_]*")
        specs.append(spec | {"column_name": column_name})
    own = specs[1:]
    if not own or (specs[0]["title"], specs[0]["column_name"].lower(), specs[0].get("uidt")) != (
        "Id",
        "id",
        "ID",
    ):
        call.refuse("Only tables that have an Id column first, and another column, were shown")
    if any(spec.get("uidt") not in CREATABLE for spec in own):
        call.refuse(f"Only the definitions of these column types were shown: {', '.join(CREATABLE)}")
    specs = [specs[0], *SYSTEM_COLUMNS, *own]
    if any(len({spec[key].lower() for spec in specs}) < len(specs) for key in ("title", "column_name")):
        call.refuse("The answer to repeated column names was never shown")
    display = [spec for spec in specs if spec.get("pv")] or own[:1]
    if len(display) > 1:
        call.refuse("The answer to several display values was never shown")

    table = call.create(
        "tables",
        {
            "id": new_id(call, "m"), "table_name": name, "title": title,
            "order": max(t["order"] for t in call.find("tables")) + 1, "created_at": now(call), "updated_at": now(call),
            "description": body.get("description"), "view_id": new_id(call, "vw"), "view_updated_at": now(call),
            "columns_hash": call.token(40, "0123456789abcdef"),
        },
    )  # fmt: skip
    for order, spec in enumerate(specs, 1):
        create_column(call, table, spec, order, spec is display[0])
    return Answer(200, definition(call, table, fresh=True))


@app.route("GET /api/v2/meta/tables/{tableId}")
def read_table(call):
    """Read a table's definition, with its columns and views."""
    query_of(call)
    return Answer(200, definition(call, table_of(call)))


@app.route(
    "PATCH /api/v2/meta/tables/{tableId}",
    body_schema={"type": "object", "required": ["title", "table_name"], "properties": NAMES},
)
def rename_table(call):
    """Rename a table: give it a new title and a new table_name."""
    query_of(call)
    table = table_of(call)
    body = members(call, call.body, NAMES, "a table's update")
    title, name = (
        plain(call, body.get("title"), "title"),
        plain(call, body.get("table_name"), "table_name", r"[\w -]{0,49}\w"),
    )
    name = name if name.startswith(PREFIX) else PREFIX + name  # one underscore fewer than on creation
    if name == table["table_name"] or title == table["title"]:
        call.refuse("Whether a table's own name counts as a duplicate was never shown")
    check_table_name(call, name)
    if call.get("tables", title=title):
        bad(call, "Duplicate table alias")
    call.update(table, {"title": title, "table_name": name, "view_updated_at": now(call)})
    return Answer(200, {"msg": "The table has been updated successfully"})


@app.route("DELETE /api/v2/meta/tables/{tableId}")
def delete_table(call):
    """Delete a table, with its records."""
    query_of(call)
    table = table_of(call)
    if table["id"] in (CLIENTS, JOBS):
        call.refuse("What deleting a table with links does was never shown")
    for entity in [
        *call.find("rows", _table=table["id"]),
        *call.find("columns", fk_model_id=table["id"]),
        table,
    ]:
        call.delete(entity)
    return done()
