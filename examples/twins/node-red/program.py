# Model-written, by a coding agent that saw only this folder.
"""A twin of the Node-RED 4.1 admin API."""

import hashlib
import json
import re

from tracetwin import Answer, Overrides

app = Overrides()
# `position` and `members` keep the order of the flow file, whose SHA-256 is the revision.
app.type("flows", ungraded=["position", "members"])
app.type("flow_nodes", references={"flow_id": "flows"}, ungraded=["position", "members"])
app.type("modules")
app.type("node_sets", references={"module": "modules"})
app.type("context", id=("scope", "key"))
app.type("user_settings", id=None)
app.type("runtime", id=None, ungraded=["running", "timers"])

TEXT = "text/plain; charset=utf-8"
ABSENT = ("undefined",)  # JavaScript's undefined

STRING, BOOLEAN, NUMBER = {"type": "string"}, {"type": "boolean"}, {"type": "number"}
OBJECTS = {"type": "array", "items": {"type": "object", "additionalProperties": True}}
NODE = {
    "type": "object",
    "required": ["id", "type"],
    "additionalProperties": True,
    "properties": {
        "id": STRING,
        "type": STRING,
        "name": STRING,
        "z": STRING,
        "x": NUMBER,
        "y": NUMBER,
        "wires": {"type": "array", "items": {"type": "array", "items": STRING}},
    },
}
NODES = {"type": "array", "items": NODE}
FLOW = {
    "type": "object",
    "properties": {
        "id": STRING,
        "label": STRING,
        "info": STRING,
        "disabled": BOOLEAN,
        "env": OBJECTS,
        "nodes": NODES,
        "configs": NODES,
        "subflows": OBJECTS,
    },
}
ENABLED = {"type": "object", "required": ["enabled"], "properties": {"enabled": BOOLEAN}}
STORE = {"store": {"type": "string", "description": "The context store; only memory exists."}}


# ---- JavaScript's habits


def is_number(value):
    return isinstance(value, (int, float)) and not isinstance(value, bool)


def js_order(keys):
    keys = list(keys)
    indexes = [k for k in keys if re.fullmatch(r"0|[1-9][0-9]{0,8}", k)]
    return sorted(indexes, key=int) + [k for k in keys if k not in indexes]


def plain(value):
    """A deep copy, as JavaScript would hold it."""
    if value is ABSENT:
        return value
    if hasattr(value, "keys"):
        return {k: plain(value[k]) for k in js_order(value.keys())}
    if isinstance(value, (list, tuple)):
        return [plain(v) for v in value]
    if isinstance(value, float) and abs(value) < 1e21 and value.is_integer():
        return int(value)
    return value


def stringify(value):
    return json.dumps(plain(value), separators=(",", ":"), ensure_ascii=False)


def truthy(value):
    return value is not ABSENT and (isinstance(value, (dict, list)) or bool(value))


def js_text(value):
    if value is ABSENT:
        return "undefined"
    if isinstance(value, str):
        return value
    if isinstance(value, dict):
        return "[object Object]"
    if isinstance(value, list):
        return ",".join("" if v is None else js_text(v) for v in value)
    return stringify(value)


def js_number(call, value):
    text = js_text(value).strip() or "0"
    if not re.fullmatch(r"[+-]?([0-9]+\.?[0-9]*|\.[0-9]+)([eE][+-]?[0-9]{1,2})?", text):
        call.refuse(f"The twin does not model {text!r} as a number.")
    return plain(float(text))


def fail(call, message, code="unexpected_error", status=400):
    call.reject(status, {"code": code, "message": message})


def not_found(call, message="Error", status=404):
    fail(call, message, "not_found", status)


def unreadable(call, value, member):
    fail(call, f"Cannot read properties of {js_text(value)} (reading '{member}')")


def body_of(call):
    if isinstance(call.body, (dict, list)):
        return plain(call.body)
    if call.raw and "json" in call.headers.get("content-type", ""):
        page = (
            '<!DOCTYPE html>\n<html lang="en">\n<head>\n<meta charset="utf-8">\n<title>Error</title>\n'
            "</head>\n<body>\n<pre>Bad Request</pre>\n</body>\n</html>\n"
        )
        call.reject(400, page, "text/html; charset=utf-8")
    return {}


def object_of(call):
    body = body_of(call)
    return body if isinstance(body, dict) else {}


# ---- The flow file


def node_id(node):
    return js_text(node.get("id", ABSENT))


def parent_id(node):
    return js_text(node.get("z", ABSENT))


def kind(node):
    return js_text(node.get("type", ABSENT))


def load(call):
    nodes = []
    for row in sorted([*call.find("flows"), *call.find("flow_nodes")], key=lambda r: r["position"]):
        known = {"id": row["id"], "z": row.get("flow_id")} | plain(row["properties"])
        nodes.append({k: known[k] for k in row["members"]})
    return nodes


def save(call, config):
    wanted = {"flows": {}, "flow_nodes": {}}
    tabs = {n["id"] for n in config if kind(n) == "tab" and isinstance(n.get("id"), str) and n["id"]}
    for position, node in enumerate(config):
        rows = wanted["flows" if kind(node) == "tab" else "flow_nodes"]
        key = node_id(node) or "#"
        while key in rows:  # Node-RED lets ids repeat
            key += "#"
        properties = dict(node)
        row = {"id": key, "position": position, "members": list(node)}
        if node.get("id") == key:
            del properties["id"]
        if kind(node) != "tab" and isinstance(node.get("z"), str) and node["z"] in tabs:
            row["flow_id"] = properties.pop("z")
        rows[key] = row | {"properties": properties}
    for name, rows in wanted.items():
        existing = {r["id"]: r for r in call.find(name)}
        for key, row in rows.items():
            if key in existing:
                call.replace(existing[key], row)
            else:
                call.create(name, row)
    for name in ("flow_nodes", "flows"):
        for row in list(call.find(name)):
            if row["id"] not in wanted[name]:
                call.delete(row)


def revision(config):
    return hashlib.sha256(stringify(config).encode("utf-8", "replace")).hexdigest()


def parse(config):
    """Sort the flat list into flows, subflows and global configuration nodes."""
    flows, subflows, configs = {}, {}, {}
    config = plain(config)

    def container(node):
        return {"self": node, "groups": {}, "nodes": {}, "configs": {}}

    for node in config:
        if kind(node) in ("tab", "subflow"):
            (flows if kind(node) == "tab" else subflows)[node_id(node)] = container(node)
    declared = {*flows, *subflows}
    members = [n for n in config if kind(n) not in ("tab", "subflow")]
    for node in members:
        z, placed = parent_id(node), "x" in node and "y" in node
        if kind(node) == "group":
            if z in declared:
                (flows.get(z) or subflows[z])["groups"][node_id(node)] = node
            continue
        if placed and kind(node).startswith("subflow:"):
            node["subflow"] = kind(node)[8:]
        if z not in declared:
            if not placed:
                configs[node_id(node)] = node
                node["_users"] = []
            if not truthy(node.get("z")):
                continue
            flows.setdefault(z, container({"type": "tab", "id": z}))
        (flows.get(z) or subflows[z])["nodes" if placed else "configs"][node_id(node)] = node
    for node in members:
        for name, value in node.items():
            if name not in ("id", "wires", "type", "_users") and isinstance(value, str) and value in configs:
                configs[value]["_users"].append(node.get("id"))
    return flows, subflows, configs


def listed(nodes):
    return [nodes[k] for k in js_order(nodes)]


def checked(call, nodes):
    for node in nodes:
        if node is None:
            unreadable(call, None, "id")
        if not isinstance(node, dict):
            call.refuse("The twin does not model nodes that are not objects.")
    return nodes


def targets(node, config):
    """The ids that a node sends to, for each output."""
    if kind(node) == "link out":
        back = [
            node_id(n) for n in config if kind(n) == "link in" and node.get("id") in as_list(n.get("links"))
        ]
        return [list(dict.fromkeys([js_text(i) for i in as_list(node.get("links"))] + back))]
    return [[js_text(i) for i in as_list(port)] for port in as_list(node.get("wires"))]


def as_list(value):
    return value if isinstance(value, list) else []


def reachable(ids, config, both_ways=False):
    edges = [(node_id(n), t) for n in config for port in targets(n, config) for t in port]
    if both_ways:
        edges += [(b, a) for a, b in edges]
    seen = set(ids)
    while more := {b for a, b in edges if a in seen} - seen:
        seen |= more
    return seen


def changed_ids(old, new, mode):
    def essence(config):
        off = {node_id(n) for n in config if truthy(n.get("disabled"))}
        env = {node_id(n): n.get("env") for n in config if kind(n) == "tab"}
        skip = ("x", "y", "wires") if mode == "nodes" else ("x", "y")
        return {
            node_id(n): (
                {k: v for k, v in n.items() if k not in skip},
                parent_id(n) in off,
                env.get(parent_id(n)),
            )
            for n in config
        }

    before, after = essence(old), essence(new)
    changed = {i for i in {*before, *after} if before.get(i) != after.get(i)}
    return changed if mode == "nodes" else reachable(changed, old + new, both_ways=True)


def start(call, config, kept):
    """Start every node that is not among `kept`, which still run. A missing type holds them all back."""
    flows, subflows, configs = parse(config)
    types = {t for s in call.find("node_sets") if s["enabled"] for t in s["types"]}
    types |= {"tab", "subflow", "group", *(f"subflow:{i}" for i in subflows)}
    nodes = {}
    if all(kind(n) in types for n in config):
        nodes = dict(configs)
        for flow in flows.values():
            if not truthy(flow["self"].get("disabled")):
                nodes |= flow["configs"] | flow["nodes"]
    fresh = {i: n for i, n in nodes.items() if n.get("d") is not True and i not in kept}
    runtime = call.get("runtime")
    timers = {i: t for i, t in plain(runtime["timers"]).items() if i in kept}
    now, once = call.now.timestamp(), []
    for i, node in fresh.items():
        if kind(node) != "inject":
            continue
        waits = []
        if truthy(node.get("once")):
            delay = seconds(node.get("onceDelay")) or 0.1
            if delay <= 0.5:
                once.append(i)
            else:
                waits.append(delay)
        if seconds(node.get("repeat")):
            waits.append(seconds(node["repeat"]))
        elif truthy(node.get("crontab")):
            waits.append(60)
        if waits:
            timers[i] = now + min(waits)
    call.update(runtime, {"state": "start", "running": [*kept, *fresh], "timers": timers})
    for i in once:
        deliver(call, config, i, {})


def seconds(value):
    return float(js_text(value)) if re.fullmatch(r"[0-9]+(\.[0-9]+)?", js_text(value)) else 0


def deploy(call, config, mode):
    old = load(call)
    config = [{k: v for k, v in n.items() if k != "credentials"} for n in checked(call, config)]
    for node in config:
        if (
            kind(node) in ("link in", "link out")
            and truthy(node.get("links"))
            and not isinstance(node["links"], list)
        ):
            fail(call, "n.links.forEach is not a function")
    save(call, config)
    runtime = call.get("runtime")
    if runtime["state"] == "start":
        scopes = {"global", *(f"flow/{i}" for i in parse(config)[0]), *(f"node/{node_id(n)}" for n in config)}
        for entry in list(call.find("context")):
            if entry["scope"] not in scopes:
                call.delete(entry)
        kept = []
        if mode in ("flows", "nodes"):
            changed = changed_ids(old, config, mode)
            kept = [i for i in runtime["running"] if i not in changed]
        start(call, config, kept)
    return revision(config)


def api_version(call):
    # Node-RED defaults to v1. Tool calls come with no headers at all, and speak v2 as the recorded client did.
    version = call.headers.get("node-red-api-version") or ("v1" if dict(call.headers) else "v2")
    if version not in ("v1", "v2"):
        fail(call, "Invalid API Version requested", "invalid_api_version")
    return version


@app.route("GET /flows")
def get_flows(call):
    """Get the active flow configuration: every tab and node, and its revision."""
    config = load(call)
    return Answer(200, config if api_version(call) == "v1" else {"flows": config, "rev": revision(config)})


@app.route(
    "POST /flows",
    body_schema={"type": "object", "required": ["flows"], "properties": {"rev": STRING, "flows": NODES}},
)
def set_flows(call):
    """Deploy a whole flow configuration in place of the active one. A `rev`, if given, must be the current one."""
    body, version = body_of(call), api_version(call)
    mode = call.headers.get("node-red-deployment-type") or "full"
    if mode in ("reload", "load"):
        config = load(call)
    elif version == "v1":
        config = body
    else:
        body = body if isinstance(body, dict) else {}
        if "rev" in body and body["rev"] != revision(load(call)):
            fail(call, "Error", "version_mismatch", 409)
        config = body.get("flows", ABSENT)
    if config is None or config is ABSENT:
        unreadable(call, config, "forEach")
    if not isinstance(config, list):
        fail(call, "config.forEach is not a function")
    rev = deploy(call, config, mode)
    return Answer(204) if version == "v1" else Answer(200, {"rev": rev})


@app.route("GET /flows/state")
def get_state(call):
    """Say whether the flows are running (start) or stopped (stop)."""
    return Answer(200, {"state": call.get("runtime")["state"]})


@app.route(
    "POST /flows/state",
    body_schema={
        "type": "object",
        "required": ["state"],
        "properties": {"state": {"type": "string", "description": "start or stop"}},
    },
)
def set_state(call):
    """Start or stop all flows."""
    state, runtime = object_of(call).get("state"), call.get("runtime")
    if state == "start":
        start(call, load(call), list(runtime["running"]))
    elif state == "stop":
        call.update(runtime, {"state": "stop", "running": [], "timers": {}})
    else:
        shown = js_text(state) if truthy(state) else ""
        fail(call, f"Cannot change flows runtime state to '{shown}'}}", "invalid_run_state")
    return Answer(200, {"state": state})


def tab_of(body, id):
    label = {"label": body["label"]} if "label" in body else {}
    return (
        {"type": "tab"} | label | {"id": id} | {k: body[k] for k in ("info", "disabled", "env") if k in body}
    )


def without(config, id):
    return [n for n in config if n.get("z") != id and n.get("id") != id]


def concatenated(value):
    return value if isinstance(value, list) else [value] if truthy(value) else []


@app.route("POST /flow", body_schema=FLOW | {"required": ["nodes"]})
def add_flow(call):
    """Add a flow (a tab) with its nodes, whose ids must be new. Node-RED chooses the flow's id."""
    body, config = object_of(call), load(call)
    if "nodes" not in body:
        fail(call, "missing nodes property")
    if body["nodes"] is None:
        unreadable(call, None, "length")
    id = call.token(16, "0123456789abcdef")
    taken, added = {node_id(n) for n in config}, [tab_of(body, id)]
    for nodes in (body["nodes"], body.get("configs")):
        for node in nodes if isinstance(nodes, (list, str)) else []:
            checked(call, [node])
            if node_id(node) in taken:
                fail(call, "duplicate id")
            if kind(node) in ("tab", "subflow"):
                fail(call, f"invalid node type: {kind(node)}")
            added.append(node | {"z": id})
    deploy(call, config + added, "flows")
    return Answer(200, {"id": id})


@app.route("GET /flow/{id}")
def get_flow(call):
    """Get one flow (a tab) with its nodes. The id `global` gives the global configuration nodes and subflows."""
    id = call.parameters["id"]
    flows, subflows, configs = parse(load(call))
    result = {"id": id}
    if id != "global":
        flow = flows.get(id) or not_found(call)
        tab, configs, subflows = flow["self"], flow["configs"], {}
        if truthy(tab.get("label")):
            result["label"] = tab["label"]
        result |= {k: tab[k] for k in ("disabled", "info", "env") if k in tab}
        result["nodes"] = listed(flow["groups"]) + listed(flow["nodes"])
        for node in result["nodes"]:
            if kind(node) == "link out":
                node.pop("wires", None)
    if configs:
        result["configs"] = listed(configs)
    if subflows:
        result["subflows"] = [
            s["self"] | {"configs": listed(s["configs"]), "nodes": listed(s["nodes"]), "groups": s["groups"]}
            for s in listed(subflows)
        ]
    return Answer(200, result)


@app.route("PUT /flow/{id}", body_schema=FLOW)
def update_flow(call):
    """Replace a flow: its label, description, disabled flag and all its nodes. What is left out is lost."""
    id, body, config = call.parameters["id"], object_of(call), load(call)
    flows = parse(config)[0]
    if id == "global":
        config = [n for n in config if kind(n) == "tab" or parent_id(n) in flows]
        config += concatenated(body.get("configs"))
        if truthy(body.get("subflows")) and not isinstance(body["subflows"], list):
            fail(call, "newFlow.subflows.forEach is not a function")
        for subflow in checked(call, as_list(body.get("subflows"))):
            config += (
                concatenated(subflow.pop("nodes", None))
                + concatenated(subflow.pop("configs", None))
                + [subflow]
            )
    else:
        if id not in flows:
            not_found(call)
        nodes = concatenated(body.get("nodes")) + concatenated(body.get("configs"))
        if None in nodes:
            unreadable(call, None, "type")
        nodes = [n if kind(n) == "tab" else n | {"z": id} for n in checked(call, nodes)]
        config = [*without(config, id), tab_of(body, id), *nodes]
    deploy(call, config, "flows")
    return Answer(200, {"id": id})


@app.route("DELETE /flow/{id}")
def delete_flow(call):
    """Delete a flow and its nodes."""
    id, config = call.parameters["id"], load(call)
    if id == "global":
        fail(call, "not allowed to remove global")
    if id not in parse(config)[0]:
        not_found(call)
    deploy(call, without(config, id), "flows")
    return Answer(204)


# ---- The palette


def set_view(call, row):
    view = {k: plain(row[k]) for k in ("id", "name", "types", "enabled")}
    version = call.get("modules", id=row["module"])["version"]
    return view | {"local": False, "user": False, "module": row["module"], "version": version}


def module_view(call, module):
    nodes = [set_view(call, s) for s in call.find("node_sets", module=module["id"])]
    return {"name": module["id"], "version": module["version"], "nodes": nodes, "plugins": []}


def need_json(call):
    if call.headers.get("accept", "application/json") != "application/json":
        call.refuse(
            "Without `Accept: application/json` Node-RED sends the editor's HTML, which was not recorded."
        )


def find_set(call, status):
    id = f"{call.parameters['module']}/{call.parameters['set']}"
    return call.get("node_sets", id=id) or not_found(call, "Node not found", status)


def wanted_state(call):
    body = object_of(call)
    if "enabled" not in body:
        fail(call, "Invalid request", "invalid_request")
    return body["enabled"]


def types_in_use(call, row):
    used = {kind(n) for n in load(call)}
    return ", ".join(t for t in row["types"] if t in used)


def switch_set(call, row, enabled):
    if enabled is row["enabled"]:
        return set_view(call, row)
    if truthy(enabled):
        return set_view(call, call.update(row, {"enabled": True})) | {"loaded": True}
    if used := types_in_use(call, row):
        fail(call, f"Type in use: {used}", "type_in_use")
    view = set_view(call, call.update(row, {"enabled": False}))
    del view["version"]
    return view


@app.route("GET /nodes")
def get_nodes(call):
    """List the installed node sets, with their node types and whether each is enabled."""
    need_json(call)
    return Answer(200, [set_view(call, s) for s in call.find("node_sets")])


@app.route("GET /nodes/{module}")
def get_module(call):
    """Get a node module, such as node-red, with its node sets."""
    if call.parameters["module"] == "messages":
        call.refuse("The message catalogues were not recorded.")
    module = call.get("modules", id=call.parameters["module"]) or not_found(call, "Module not found")
    return Answer(200, module_view(call, module))


@app.route("PUT /nodes/{module}", body_schema=ENABLED)
def put_module(call):
    """Enable or disable every node set of a module."""
    enabled = wanted_state(call)
    module = call.get("modules", id=call.parameters["module"]) or not_found(call, "Module not found", 400)
    touched = False
    for row in list(call.find("node_sets", module=module["id"])):
        if touched and not truthy(enabled) and types_in_use(call, row):
            call.refuse("Node-RED fails part-way here, and leaves the earlier node sets disabled.")
        touched = touched or row["enabled"]
        switch_set(call, row, enabled)
    return Answer(200, module_view(call, module))


@app.route("GET /nodes/{module}/{set}")
def get_set(call):
    """Get one node set of a module."""
    need_json(call)
    return Answer(200, set_view(call, find_set(call, 404)))


@app.route("PUT /nodes/{module}/{set}", body_schema=ENABLED)
def put_set(call):
    """Enable or disable a node set. One whose types a flow uses cannot be disabled."""
    enabled = wanted_state(call)
    return Answer(200, switch_set(call, find_set(call, 400), enabled))


# ---- Context


def path_of(call, expression):
    step = r"""\.([^.\[\]'" ]+)|\[([0-9]+)\]|\["([^"]+)"\]|\['([^']+)'\]"""
    text = expression if isinstance(expression, str) else ""
    text = text if text.startswith("[") else "." + text
    if not re.fullmatch(f"(?:{step})+", text):
        call.refuse(f"The twin does not model the property expression {expression!r}.")
    path = ["".join(groups) for groups in re.findall(step, text)]
    return path[:1] + [int(p) if re.fullmatch("[0-9]{1,4}", p) else p for p in path[1:]]


def dig(value, path):
    for step in path:
        if isinstance(value, dict):
            value = value.get(str(step), ABSENT)
        elif isinstance(value, (list, str)) and step == "length":
            value = len(value)
        elif isinstance(value, (list, str)) and isinstance(step, int) and step < len(value):
            value = value[step]
        else:
            return ABSENT
    return value


def bury(call, holder, path, value):
    """Set a nested member, or delete it if the value is ABSENT."""
    step, rest = path[0], path[1:]
    if isinstance(holder, dict):
        step = str(step)
    elif not isinstance(holder, list):
        return
    elif not isinstance(step, int):
        call.refuse("The twin does not model named members of arrays.")
    if dig(holder, [step]) is ABSENT:
        if value is ABSENT:
            return
        if isinstance(holder, list):
            holder += [None] * (step + 1 - len(holder))
        holder[step] = [] if rest and isinstance(rest[0], int) else {}
    if rest:
        bury(call, holder[step], rest, value)
    elif value is ABSENT:
        del holder[step]
    else:
        holder[step] = plain(value)


def context_get(call, scope, key):
    path = path_of(call, key)
    entry = call.get("context", scope=scope, key=path[0])
    return dig(plain(entry["value"]), path[1:]) if entry else ABSENT


def context_set(call, scope, key, value):
    path = path_of(call, key)
    entry = call.get("context", scope=scope, key=path[0])
    holder = {path[0]: plain(entry["value"])} if entry else {}
    bury(call, holder, path, value)
    if holder and entry:
        call.replace(entry, {"scope": scope, "key": path[0], "value": holder[path[0]]})
    elif holder:
        call.create("context", {"scope": scope, "key": path[0], "value": holder[path[0]]})
    elif entry:
        call.delete(entry)


def encoded(value):
    if value is ABSENT or value is None:
        return {"msg": "(undefined)", "format": js_text(value)}
    if isinstance(value, str):
        length = len(value.encode("utf-16-le", "surrogatepass")) // 2
        return {"msg": value[:1000] + "..." if length > 1000 else value, "format": f"string[{length}]"}
    if isinstance(value, list):
        return {"msg": stringify(value), "format": f"array[{len(value)}]"}
    name = "Object" if isinstance(value, dict) else "boolean" if isinstance(value, bool) else "number"
    return {"msg": stringify(value), "format": name}


def scope_of(call, scope):
    """The scope that a call names, or None if it or the store does not exist."""
    if (call.query.get("store") or "memory") != "memory":
        return None
    if scope == "global":
        return scope
    if scope == "node" and call.parameters["id"] not in call.get("runtime")["running"]:
        return None
    return f"{scope}/{call.parameters['id']}"


def read_context(call, scope, key=None):
    scope = scope_of(call, scope)
    if scope is None:
        return Answer(200, {})
    for id, due in plain(call.get("runtime")["timers"]).items():
        if call.now.timestamp() >= due and writes_context(load(call), id):
            call.refuse(f"The timer of inject node {id} may have fired, and the twin runs no timers.")
    keys_only = call.query.get("keysOnly") is not None
    if key is None:
        values = plain({e["key"]: e["value"] for e in call.find("context", scope=scope)})
        return Answer(
            200,
            {"memory": {"keys": list(values)} if keys_only else {k: encoded(v) for k, v in values.items()}},
        )
    value = context_get(call, scope, key)
    if not keys_only:
        return Answer(200, encoded(value))
    if isinstance(value, list):
        return Answer(200, {"memory": {"format": f"array[{len(value)}]"}})
    return Answer(
        200,
        {"memory": {"keys": list(value), "format": "Object"} if isinstance(value, dict) else {"keys": []}},
    )


def delete_context(call, scope):
    if scope := scope_of(call, scope):
        context_set(call, scope, call.parameters["key"], ABSENT)
    return Answer(204)


READ = STORE | {"keysOnly": {"type": "string", "description": "If present, list only the keys."}}


@app.route("GET /context/global", query=READ)
def get_global_context(call):
    """List the values in the global context."""
    return read_context(call, "global")


@app.route("GET /context/global/{key+}", query=READ)
def get_global_value(call):
    """Get one value of the global context."""
    return read_context(call, "global", call.parameters["key"])


@app.route("DELETE /context/global/{key+}", query=STORE)
def delete_global_value(call):
    """Delete one value of the global context."""
    return delete_context(call, "global")


@app.route("GET /context/flow/{id}", query=READ)
def get_flow_context(call):
    """List the values in a flow's context."""
    return read_context(call, "flow")


@app.route("GET /context/flow/{id}/{key+}", query=READ)
def get_flow_value(call):
    """Get one value of a flow's context."""
    return read_context(call, "flow", call.parameters["key"])


@app.route("DELETE /context/flow/{id}/{key+}", query=STORE)
def delete_flow_value(call):
    """Delete one value of a flow's context."""
    return delete_context(call, "flow")


@app.route("GET /context/node/{id}", query=READ)
def get_node_context(call):
    """List the values in a node's context."""
    return read_context(call, "node")


@app.route("GET /context/node/{id}/{key+}", query=READ)
def get_node_value(call):
    """Get one value of a node's context."""
    return read_context(call, "node", call.parameters["key"])


@app.route("DELETE /context/node/{id}/{key+}", query=STORE)
def delete_node_value(call):
    """Delete one value of a node's context."""
    return delete_context(call, "node")


# ---- Running a flow


def writes_context(config, id):
    """Whether a message to this node might change any context."""
    ids = reachable([id], config)
    for node in config:
        if node_id(node) not in ids:
            continue
        if kind(node) == "link call" or kind(node).startswith("subflow:"):
            return True
        if kind(node) == "function" and re.search(r"\b(global|flow|context)\b", js_text(node.get("func"))):
            return True
        if kind(node) == "template" and node.get("fieldType") in ("flow", "global"):
            return True
        for rule in as_list(node.get("rules")) if kind(node) == "change" else []:
            if isinstance(rule, dict) and {js_text(rule.get("pt")), js_text(rule.get("tot"))} & {
                "flow",
                "global",
            }:
                return True
    return False


def place(call, node, where, key):
    if isinstance(key, str) and (stored := re.fullmatch(r"#:\(\S+?\)::(.*)", key)):
        key = stored[1]
    scopes = {"global": "global", "flow": f"flow/{parent_id(node)}", "context": f"node/{node_id(node)}"}
    return scopes.get(js_text(where)) or call.refuse(f"The twin does not model properties of {where!r}."), key


def evaluate(call, node, msg, type, value):
    if type == "str":
        return value
    if type == "num":
        return js_number(call, value)
    if type == "bool":
        return js_text(value).lower() == "true"
    if type == "date" and not truthy(value):
        return int(call.now.timestamp() * 1000)
    if type == "msg":
        return dig(msg, path_of(call, value))
    if type in ("flow", "global", "context"):
        return context_get(call, *place(call, node, type, value))
    if type in ("json", "jsonata"):  # a JSON literal is JSONata too
        try:
            return plain(json.loads(js_text(value)))
        except ValueError:
            pass
    if type == "env":
        tab = call.get("flows", id=parent_id(node))
        for entry in as_list(plain(tab["properties"]).get("env")) if tab else []:
            if isinstance(entry, dict) and entry.get("name") == value and entry.get("type") != "env":
                return evaluate(call, node, msg, entry.get("type") or "str", entry.get("value", ABSENT))
    call.refuse(f"The twin cannot evaluate the {type} value {value!r} in node {node_id(node)}.")


def assign(call, node, msg, where, key, value):
    if where == "msg":
        bury(call, msg, path_of(call, key), value)
    else:
        context_set(call, *place(call, node, where, key), value)


def run_inject(call, node, msg):
    props = msg.pop("__user_inject_props__", None)
    if not isinstance(props, list):
        props = (
            node["props"]
            if isinstance(node.get("props"), list)
            else [{"p": "payload"}, {"p": "topic", "vt": "str"}]
        )
    for prop in checked(call, props):
        value, type = prop.get("v", ABSENT), prop.get("vt")
        if prop.get("p") == "payload" and "v" not in prop:
            value, type = node.get("payload", ""), node.get("payloadType")
        elif prop.get("p") == "topic" and type == "str" and "v" not in prop:
            value = node.get("topic", "")
        if truthy(prop.get("p")):
            value = evaluate(call, node, msg, type or "str", "" if value is ABSENT else value)
            assign(call, node, msg, "msg", prop["p"], value)
    return [0]


def run_change(call, node, msg):
    for rule in checked(call, as_list(node.get("rules"))):
        action, key, to = rule.get("t"), rule.get("p"), rule.get("to", ABSENT)
        where, type = rule.get("pt") or "msg", rule.get("tot") or "str"
        if action == "set":
            assign(call, node, msg, where, key, evaluate(call, node, msg, type, to))
        elif action == "delete":
            assign(call, node, msg, where, key, ABSENT)
        elif action == "move":
            value = evaluate(call, node, msg, where, key)
            assign(call, node, msg, where, key, ABSENT)
            assign(call, node, msg, type, to, value)
        elif action == "change":
            current, old = evaluate(call, node, msg, where, key), rule.get("from")
            new = evaluate(call, node, msg, type, to)
            if (rule.get("fromt") or "str") != "str" or not isinstance(old, str) or "$" in js_text(new):
                call.refuse("The twin models only plain text in search-and-replace rules.")
            if isinstance(current, str):
                assign(
                    call, node, msg, where, key, new if current == old else current.replace(old, js_text(new))
                )
    return [0]


def run_switch(call, node, msg):
    value = evaluate(call, node, msg, node.get("propertyType") or "msg", node.get("property"))
    empty = value is None or value is ABSENT
    ports = []
    for port, rule in enumerate(checked(call, as_list(node.get("rules")))):
        tests = {
            "else": not ports,
            "true": value is True,
            "false": value is False,
            "null": empty,
            "nnull": not empty,
        }
        test = js_text(rule.get("t"))
        if test not in tests:
            a, b = value, evaluate(call, node, msg, rule.get("vt") or "str", rule.get("v", ABSENT))
            tests["cont"] = js_text(b) in js_text(a)
            if a is ABSENT and b is not ABSENT and b is not None:
                tests |= dict.fromkeys(("eq", "lt", "lte", "gt", "gte"), False) | {"neq": True}
            elif test != "cont":
                if not (isinstance(a, str) and isinstance(b, str)):
                    a, b = js_number(call, a), js_number(call, b)
                tests |= {"eq": a == b, "neq": a != b, "lt": a < b, "lte": a <= b, "gt": a > b, "gte": a >= b}
        if test not in tests:
            call.refuse(f"The twin does not model the switch rule {test!r}.")
        if tests[test]:
            ports.append(port)
            if node.get("checkall") == "false":
                break
    return ports


def run_function(call, node, msg):
    """Run a function node that only copies literals, message properties and context values."""
    for statement in re.split(r"[;\n]", js_text(node.get("func", ""))):
        statement = statement.strip()
        if not statement or statement.startswith("//"):
            continue
        if statement in ("return msg", "return null", "return"):
            return [0] if statement == "return msg" else []
        match = re.fullmatch(r"""(global|flow|context)\.set\(\s*["'](\w+)["']\s*,\s*(.+?)\s*\)""", statement)
        match = match or re.fullmatch(r"(msg)\.([\w.]+)\s*=\s*(.+)", statement)
        if not match:
            call.refuse(f"The twin runs no JavaScript (function node {node_id(node)}).")
        read = re.fullmatch(r"""(global|flow|context)\.get\(["'](\w+)["']\)""", match[3])
        read = read or re.fullmatch(r"(msg)\.([\w.]+)", match[3])
        if read:
            value = evaluate(call, node, msg, read[1], read[2])
        elif re.fullmatch(r"'[^'\\]*'", match[3]):
            value = match[3][1:-1]
        else:
            value = evaluate(call, node, msg, "json", match[3])
        assign(call, node, msg, match[1], match[2], value)
    return []


def deliver(call, config, id, msg):
    running = set(call.get("runtime")["running"])
    nodes = {node_id(n): n for n in config if node_id(n) in running}
    runners = {"inject": run_inject, "change": run_change, "switch": run_switch, "function": run_function}
    queue, hops = [(id, msg)], 0
    while queue:
        id, msg = queue.pop(0)
        node = nodes.get(id)
        if node is None or not writes_context(config, id) or kind(node) in ("debug", "comment"):
            continue
        if (hops := hops + 1) > 200:
            call.refuse("The flow seems to loop without end.")
        if kind(node) in runners:
            ports = runners[kind(node)](call, node, msg)
        elif kind(node) in ("junction", "link in", "link out"):
            ports = [0]
        else:
            call.refuse(
                f"The twin does not run {kind(node)} nodes, and this one leads to a change of context."
            )
        for port, ids in enumerate(targets(node, config)):
            queue += [(target, plain(msg)) for target in ids if port in ports]


@app.route("POST /inject/{id}")
def inject(call):
    """Press an inject node's button, which runs the nodes wired to it. Its flow must be enabled and running."""
    id, body = call.parameters["id"], object_of(call)
    if id not in call.get("runtime")["running"]:
        call.reject(404, "Not Found", TEXT)
    deliver(call, load(call), id, body if truthy(body.get("__user_inject_props__")) else {})
    return Answer(200, "OK", TEXT)


# ---- User settings


def extend(target, source):
    if not isinstance(target, dict):
        return target
    for key, value in reversed(source.items()):
        if value is None:
            target.pop(key, None)
        else:
            target[key] = extend(target[key], value) if isinstance(value, dict) and key in target else value
    return target


@app.route("GET /settings/user")
def get_user_settings(call):
    """Get the user's editor settings."""
    return Answer(200, plain(call.get("user_settings")["values"]))


VIEW = {
    "type": "object",
    "additionalProperties": True,
    "properties": {"view-grid-size": NUMBER, "view-show-grid": BOOLEAN},
}


@app.route(
    "POST /settings/user",
    body_schema={
        "type": "object",
        "additionalProperties": True,
        "properties": {
            "menu-deploy": STRING,
            "editor": {"type": "object", "additionalProperties": True, "properties": {"view": VIEW}},
        },
    },
)
def update_user_settings(call):
    """Merge values into the user's editor settings. A null removes a setting."""
    body, settings = body_of(call), call.get("user_settings")
    if isinstance(body, list):
        body = {str(i): v for i, v in enumerate(body)}
    call.replace(settings, {"values": extend(plain(settings["values"]), body)})
    return Answer(204)
