"""The items of a DynamoDB table with a text key, as moto serves them to boto3. Model-written."""

import re

from tracetwin import Answer, Overrides

JSON = "application/x-amz-json-1.0"
TEXT, OBJECT = {"type": "string"}, {"type": "object"}
PYTHON_TYPES = {"string": str, "boolean": bool, "object": dict}
KEYED = {"TableName": TEXT, "Key": OBJECT}
EXPRESSIONS = {
    "ConditionExpression": TEXT,
    "ExpressionAttributeNames": OBJECT,
    "ExpressionAttributeValues": OBJECT,
}

app = Overrides()
app.type("tables", id="TableName")
app.type("items", id=("table", "key"), references={"table": "tables"})


def operation(name, required, optional=None, *, read_only=False):
    """Declare an operation by its members. boto3 sends no other types, and other members are not modelled."""
    members = required | (optional or {})
    schema = {"type": "object", "required": list(required), "properties": members}

    def declare(function):
        def handler(call):
            sent = call.body
            if not isinstance(sent, dict) or not required.keys() <= sent.keys():
                call.refuse(f"{name} needs {', '.join(required) or 'an object'}.")
            for member, value in sent.items():
                if member not in members or type(value) is not PYTHON_TYPES[members[member]["type"]]:
                    call.refuse(f"{name} is not modelled with such a {member}.")
            return Answer(200, function(call, sent), JSON)

        return app.route(
            "POST /",
            when={"header:x-amz-target": f"DynamoDB_20120810.{name}"},
            description=function.__doc__,
            body_schema=schema,
            read_only=read_only,
        )(handler)

    return declare


def named_table(call, sent):
    return call.get("tables", TableName=sent["TableName"]) or call.refuse("No missing table was recorded.")


def address(call, sent, member):
    """The table and the key that a call's Key or Item names."""
    table = named_table(call, sent)
    name = table["KeySchema"][0]["AttributeName"]
    key = sent[member].get(name)
    is_text = isinstance(key, dict) and isinstance(key.get("S"), str) and key["S"]
    if not is_text or (member == "Key" and len(sent[member]) > 1):
        call.refuse("No call with a malformed key was recorded.")
    return {"table": table["TableName"], "key": key["S"]}


def attribute_name(call, sent, text):
    name = sent.get("ExpressionAttributeNames", {}).get(text) if text.startswith("#") else text
    return name if isinstance(name, str) else call.refuse(f"{text} has no name.")


def attribute_value(call, sent, text):
    return sent.get("ExpressionAttributeValues", {}).get(text) or call.refuse(f"{text} has no value.")


def check_condition(call, sent, item):
    if "ConditionExpression" not in sent:
        return
    match = re.fullmatch(r"\s*attribute_(not_)?exists\s*\(\s*(#?\w+)\s*\)\s*", sent["ConditionExpression"])
    if not match:
        call.refuse("Only attribute_exists and attribute_not_exists are modelled.")
    exists = item is not None and attribute_name(call, sent, match[2]) in item["attributes"]
    if exists == bool(match[1]):
        type = "com.amazonaws.dynamodb.v20120810#ConditionalCheckFailedException"
        call.reject(400, {"__type": type, "message": "The conditional request failed"})


def store(call, place, item, attributes):
    if not all(isinstance(value, dict) and len(value) == 1 for value in attributes.values()):
        call.refuse("No attribute without a type was recorded.")
    if item:
        call.update(item, {"attributes": attributes})
    else:
        call.create("items", place | {"attributes": attributes})


@operation("ListTables", {}, read_only=True)
def list_tables(call, sent):
    """List the names of the tables."""
    return {"TableNames": [table["TableName"] for table in call.find("tables")]}


@operation("DescribeTable", {"TableName": TEXT}, read_only=True)
def describe_table(call, sent):
    """Read a table's keys, settings and number of items."""
    table = named_table(call, sent)
    return {"Table": table | {"ItemCount": len(call.find("items", table=table["TableName"]))}}


@operation("Scan", {"TableName": TEXT}, read_only=True)
def scan(call, sent):
    """List all the items of a table."""
    items = sorted(
        call.find("items", table=named_table(call, sent)["TableName"]), key=lambda item: item["key"]
    )
    return {"Items": [item["attributes"] for item in items], "Count": len(items), "ScannedCount": len(items)}


@operation("GetItem", KEYED, {"ConsistentRead": {"type": "boolean"}}, read_only=True)
def get_item(call, sent):
    """Read an item by its key, such as {"pk": {"S": "o-1"}}."""
    item = call.get("items", **address(call, sent, "Key"))
    return {"Item": item["attributes"]} if item else {}


@operation("PutItem", {"TableName": TEXT, "Item": OBJECT}, EXPRESSIONS)
def put_item(call, sent):
    """Create an item, or replace the one with its key."""
    place = address(call, sent, "Item")
    item = call.get("items", **place)
    check_condition(call, sent, item)
    store(call, place, item, sent["Item"])
    return {}


@operation("UpdateItem", KEYED | {"UpdateExpression": TEXT}, EXPRESSIONS)
def update_item(call, sent):
    """Set attributes of an item, with an expression such as "SET #s = :s". A missing item is created."""
    place = address(call, sent, "Key")
    item = call.get("items", **place)
    check_condition(call, sent, item)
    # A bare name may be one of DynamoDB's reserved words, which it rejects.
    assignment = r"(#\w+)\s*=\s*(:\w+)"
    if not re.fullmatch(rf"\s*SET\s+{assignment}(\s*,\s*{assignment})*\s*", sent["UpdateExpression"]):
        call.refuse('Only expressions such as "SET #a = :a, #b = :b" are modelled.')
    changes = {
        attribute_name(call, sent, name): attribute_value(call, sent, value)
        for name, value in re.findall(assignment, sent["UpdateExpression"])
    }
    if changes.keys() & sent["Key"].keys():
        call.refuse("No update of a key was recorded.")
    store(call, place, item, (item["attributes"] if item else sent["Key"]) | changes)
    return {"ConsumedCapacity": {"TableName": place["table"], "CapacityUnits": 0.5}}


@operation("DeleteItem", KEYED, EXPRESSIONS)
def delete_item(call, sent):
    """Delete an item, if it is there."""
    item = call.get("items", **address(call, sent, "Key"))
    check_condition(call, sent, item)
    if item:
        call.delete(item)
    return {}
