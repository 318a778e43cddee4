"""Standard queues of Amazon SQS, as moto serves them to boto3. Model-written."""

import hashlib
import re
import string

from tracetwin import Answer, Overrides

ACCOUNT_URL = "http://127.0.0.1:5000/123456789012"
JSON = "application/x-amz-json-1.0"
TEXT, INTEGER = {"type": "string"}, {"type": "integer"}
DEFAULTS = {
    "DelaySeconds": "0",
    "MaximumMessageSize": "1048576",
    "MessageRetentionPeriod": "345600",
    "ReceiveMessageWaitTimeSeconds": "0",
    "VisibilityTimeout": "30",
    "SqsManagedSseEnabled": "true",
}
PYTHON_TYPES = {"string": str, "integer": int, "array": list}

app = Overrides()
app.type("queues", id="name")
app.type("messages", references={"queue": "queues"})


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
            when={"header:x-amz-target": f"AmazonSQS.{name}"},
            description=function.__doc__,
            body_schema=schema,
            read_only=read_only,
        )(handler)

    return declare


def named_queue(call, name_or_url):
    message = "The specified queue does not exist."
    error = {"__type": "com.amazonaws.sqs#QueueDoesNotExist", "message": message, "Message": message}
    return call.get("queues", name=name_or_url.rpartition("/")[2]) or call.reject(400, error, JSON)


def url_of(queue):
    return f"{ACCOUNT_URL}/{queue['name']}"


def digest(text):
    return hashlib.md5(text.encode()).hexdigest()


def visible(call, messages):
    return [message for message in messages if message["visible_at"] <= call.now.timestamp()]


@operation("ListQueues", {}, {"QueueNamePrefix": TEXT}, read_only=True)
def list_queues(call, sent):
    """List the URLs of the queues."""
    prefix = sent.get("QueueNamePrefix", "")
    urls = [url_of(queue) for queue in call.find("queues") if queue["name"].startswith(prefix)]
    return {"QueueUrls": urls} if urls else {}


@operation("GetQueueUrl", {"QueueName": TEXT}, read_only=True)
def get_queue_url(call, sent):
    """Find a queue's URL by its name."""
    return {"QueueUrl": url_of(named_queue(call, sent["QueueName"]))}


@operation(
    "GetQueueAttributes",
    {"QueueUrl": TEXT, "AttributeNames": {"type": "array", "items": TEXT}},
    read_only=True,
)
def get_queue_attributes(call, sent):
    """Read a queue's settings and its counts of messages. The name All gives every attribute."""
    queue = named_queue(call, sent["QueueUrl"])
    messages = call.find("messages", queue=queue["name"])
    waiting = len(visible(call, messages))
    attributes = DEFAULTS | {
        "ApproximateNumberOfMessages": str(waiting),
        "ApproximateNumberOfMessagesDelayed": "0",
        "ApproximateNumberOfMessagesNotVisible": str(len(messages) - waiting),
        "CreatedTimestamp": queue["created"],
        "LastModifiedTimestamp": queue["created"],
        "QueueArn": f"arn:aws:sqs:us-east-1:123456789012:{queue['name']}",
    }
    names = list(attributes) if "All" in sent["AttributeNames"] else sent["AttributeNames"]
    if not names or any(name not in list(attributes) for name in names):
        call.refuse("Only the attributes that were recorded are known.")
    return {"Attributes": {name: attributes[name] for name in names}}


@operation("CreateQueue", {"QueueName": TEXT})
def create_queue(call, sent):
    """Create a queue, or find the one that has this name."""
    name = sent["QueueName"]
    if not re.fullmatch(r"[A-Za-z0-9_-]{1,80}", name):
        call.refuse("Only the names of standard queues are modelled.")
    queue = call.get("queues", name=name)
    queue = queue or call.create("queues", {"name": name, "created": str(call.now.timestamp())})
    return {"QueueUrl": url_of(queue)}


@operation("DeleteQueue", {"QueueUrl": TEXT})
def delete_queue(call, sent):
    """Delete a queue with its messages."""
    queue = named_queue(call, sent["QueueUrl"])
    for entity in [*call.find("messages", queue=queue["name"]), queue]:
        call.delete(entity)
    return {}


@operation("SendMessage", {"QueueUrl": TEXT, "MessageBody": TEXT})
def send_message(call, sent):
    """Put a message on a queue."""
    queue, body = named_queue(call, sent["QueueUrl"]), sent["MessageBody"]
    if not 0 < len(body.encode()) <= int(DEFAULTS["MaximumMessageSize"]):
        call.refuse("No message that is empty or too long was recorded.")
    fields = {"id": call.uuid(), "queue": queue["name"], "body": body, "receipt": None, "visible_at": 0}
    return {"MD5OfMessageBody": digest(body), "MessageId": call.create("messages", fields)["id"]}


@operation(
    "ReceiveMessage",
    {"QueueUrl": TEXT},
    {"MaxNumberOfMessages": INTEGER, "VisibilityTimeout": INTEGER, "WaitTimeSeconds": INTEGER},
)
def receive_message(call, sent):
    """Take the oldest visible messages, and hide them for the visibility timeout."""
    queue = named_queue(call, sent["QueueUrl"])
    number, timeout = sent.get("MaxNumberOfMessages", 1), sent.get("VisibilityTimeout", 30)
    if not (1 <= number <= 10 and 0 <= timeout <= 43_200 and 0 <= sent.get("WaitTimeSeconds", 0) <= 20):
        call.refuse("No number out of range was recorded.")
    received = []
    for message in visible(call, call.find("messages", queue=queue["name"]))[:number]:
        receipt = call.token(185, string.ascii_lowercase)
        call.update(message, {"receipt": receipt, "visible_at": call.now.timestamp() + timeout})
        body = message["body"]
        received.append(
            {"MessageId": message["id"], "ReceiptHandle": receipt, "MD5OfBody": digest(body), "Body": body}
        )
    return {"Messages": received} if received else {}


@operation("DeleteMessage", {"QueueUrl": TEXT, "ReceiptHandle": TEXT})
def delete_message(call, sent):
    """Delete a message that was received."""
    queue = named_queue(call, sent["QueueUrl"])
    message = call.get("messages", queue=queue["name"], receipt=sent["ReceiptHandle"])
    call.delete(message or call.refuse("No delete with an old or unknown receipt was recorded."))
    return {}
