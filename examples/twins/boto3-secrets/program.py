"""AWS Secrets Manager, as moto serves it to boto3. Model-written."""

import string

from tracetwin import Answer, Overrides

JSON = "application/x-amz-json-1.1"
TEXT = {"type": "string"}
PYTHON_TYPES = {"string": str, "boolean": bool, "array": list}
CURRENT, PREVIOUS = "AWSCURRENT", "AWSPREVIOUS"

app = Overrides()
app.type("secrets", id="name")
app.type("versions", id=("secret", "id"), references={"secret": "secrets"}, ungraded=["id"])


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
            when={"header:x-amz-target": f"secretsmanager.{name}"},
            description=function.__doc__,
            body_schema=schema,
            read_only=read_only,
        )(handler)

    return declare


def named_secret(call, sent):
    error = {
        "__type": "ResourceNotFoundException",
        "Message": "Secrets Manager can't find the specified secret.",
    }
    secret = call.get("secrets", name=sent["SecretId"]) or call.get("secrets", arn=sent["SecretId"])
    return secret or call.reject(400, error, JSON)


def naming(secret):
    return {"ARN": secret["arn"], "Name": secret["name"]}


def described(call, secret, stages_as):
    versions = call.find("versions", secret=secret["name"])
    description = {"Description": secret["description"]} if secret["description"] else {}
    return (
        naming(secret)
        | description
        | {
            "LastChangedDate": versions[-1]["created"],
            stages_as: {version["id"]: [version["stage"]] for version in versions if version["stage"]},
            "CreatedDate": versions[0]["created"],
        }
    )


def add_version(call, secret, sent):
    id = sent.get("ClientRequestToken") or call.uuid()
    if call.get("versions", secret=secret["name"], id=id):
        call.refuse("No call that repeats a request token was recorded.")
    for version in call.find("versions", secret=secret["name"]):
        call.update(version, {"stage": PREVIOUS if version["stage"] == CURRENT else None})
    fields = {"secret": secret["name"], "id": id, "value": sent["SecretString"], "stage": CURRENT}
    call.create("versions", fields | {"created": int(call.now.timestamp())})
    return naming(secret) | {"VersionId": id}


@operation("ListSecrets", {}, {"Filters": {"type": "array"}}, read_only=True)
def list_secrets(call, sent):
    """List the secrets, without their values. A filter on the key "name" takes the starts of names."""
    secrets = call.find("secrets")
    for filter in sent.get("Filters", []):
        starts = filter.get("Values") if isinstance(filter, dict) and filter.get("Key") == "name" else None
        if not (
            isinstance(starts, list) and all(isinstance(start, str) and start[:1] != "!" for start in starts)
        ):
            call.refuse("Only filters on the start of the name were recorded.")
        secrets = [secret for secret in secrets if secret["name"].startswith(tuple(starts))]
    return {"SecretList": [described(call, secret, "SecretVersionsToStages") for secret in secrets]}


@operation("DescribeSecret", {"SecretId": TEXT}, read_only=True)
def describe_secret(call, sent):
    """Read a secret's description and versions, by its name or ARN."""
    return described(call, named_secret(call, sent), "VersionIdsToStages")


@operation("GetSecretValue", {"SecretId": TEXT}, {"VersionStage": TEXT}, read_only=True)
def get_secret_value(call, sent):
    """Read a secret's current value, or that of the stage AWSPREVIOUS."""
    secret = named_secret(call, sent)
    version = call.get("versions", secret=secret["name"], stage=sent.get("VersionStage", CURRENT))
    if version is None:
        call.refuse("No read of a stage that a secret lacks was recorded.")
    return naming(secret) | {
        "VersionId": version["id"],
        "SecretString": version["value"],
        "VersionStages": [version["stage"]],
        "CreatedDate": version["created"],
    }


@operation(
    "CreateSecret", {"Name": TEXT, "SecretString": TEXT}, {"Description": TEXT, "ClientRequestToken": TEXT}
)
def create_secret(call, sent):
    """Create a secret with its first value."""
    name = sent["Name"]
    if call.get("secrets", name=name):
        message = f"The operation failed because the secret {name} already exists."
        call.reject(400, {"__type": "ResourceExistsException", "Message": message}, JSON)
    if not name:
        call.refuse("No secret with an empty name was recorded.")
    arn = f"arn:aws:secretsmanager:us-east-1:123456789012:secret:{name}-{call.token(6, string.ascii_letters)}"
    secret = call.create("secrets", {"name": name, "arn": arn, "description": sent.get("Description", "")})
    return add_version(call, secret, sent)


@operation("PutSecretValue", {"SecretId": TEXT, "SecretString": TEXT}, {"ClientRequestToken": TEXT})
def put_secret_value(call, sent):
    """Give a secret a new value. The old one becomes AWSPREVIOUS."""
    return add_version(call, named_secret(call, sent), sent) | {"VersionStages": [CURRENT]}


@operation(
    "DeleteSecret", {"SecretId": TEXT, "ForceDeleteWithoutRecovery": {"type": "boolean", "enum": [True]}}
)
def delete_secret(call, sent):
    """Delete a secret at once and for good."""
    secret = call.get("secrets", name=sent["SecretId"]) or call.get("secrets", arn=sent["SecretId"])
    if not (secret and sent["ForceDeleteWithoutRecovery"]):
        call.refuse("Only forced deletes of existing secrets were recorded.")
    for entity in [*call.find("versions", secret=secret["name"]), secret]:
        call.delete(entity)
    return naming(secret) | {"DeletionDate": round(call.now.timestamp(), 3)}
