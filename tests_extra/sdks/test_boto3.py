"""Ordinary boto3 tests, on the completed twins of three recordings of moto."""

import hashlib
from datetime import timedelta
from pathlib import Path

import boto3
import pytest
from botocore.config import Config
from botocore.exceptions import ClientError

TWINS = Path(__file__).parents[2] / "examples" / "twins"
PLACEHOLDERS = {"aws_access_key_id": "x", "aws_secret_access_key": "x", "region_name": "us-east-1"}


@pytest.fixture
def options(twin_url):
    return PLACEHOLDERS | {
        "endpoint_url": twin_url,
        "config": Config(proxies={}, retries={"total_max_attempts": 1}),
    }


@pytest.mark.tracetwin(TWINS / "boto3-sqs")
class TestQueues:
    @pytest.fixture
    def queue(self, options):
        return boto3.resource("sqs", **options).create_queue(QueueName="thumbnails")

    def test_a_new_queue_is_listed_until_it_is_deleted(self, queue):
        sqs = queue.meta.client
        assert sqs.list_queues(QueueNamePrefix="thumb")["QueueUrls"] == [queue.url]
        queue.delete()
        with pytest.raises(sqs.exceptions.QueueDoesNotExist):
            sqs.get_queue_url(QueueName="thumbnails")

    def test_messages_are_received_in_order_and_deleted(self, queue):
        sent = [queue.send_message(MessageBody=body) for body in ("één", "two")]
        assert sent[0]["MD5OfMessageBody"] == hashlib.md5("één".encode()).hexdigest()
        messages = queue.receive_messages(MaxNumberOfMessages=10)
        assert [message.body for message in messages] == ["één", "two"]
        messages[0].delete()
        assert queue.attributes["ApproximateNumberOfMessagesNotVisible"] == "1"

    def test_a_message_comes_back_after_its_timeout(self, queue, twin_episode):
        queue.send_message(MessageBody="again")
        assert (len(queue.receive_messages()), queue.receive_messages()) == (1, [])
        twin_episode.clock += timedelta(seconds=31)
        assert [message.body for message in queue.receive_messages()] == ["again"]


@pytest.mark.tracetwin(TWINS / "boto3-secrets")
class TestSecrets:
    @pytest.fixture
    def secrets(self, options):
        return boto3.client("secretsmanager", **options)

    def test_a_secret_is_rotated(self, secrets):
        arn = secrets.create_secret(Name="ci/deploy", SecretString="first")["ARN"]
        secrets.put_secret_value(SecretId=arn, SecretString="second")
        assert secrets.get_secret_value(SecretId="ci/deploy")["SecretString"] == "second"
        assert secrets.get_secret_value(SecretId=arn, VersionStage="AWSPREVIOUS")["SecretString"] == "first"

    def test_a_name_is_taken_until_its_secret_is_deleted(self, secrets):
        with pytest.raises(secrets.exceptions.ResourceExistsException):
            secrets.create_secret(Name="dev/db", SecretString="x")
        secrets.delete_secret(SecretId="dev/db", ForceDeleteWithoutRecovery=True)
        with pytest.raises(secrets.exceptions.ResourceNotFoundException):
            secrets.describe_secret(SecretId="dev/db")

    def test_a_paginator_lists_by_name(self, secrets):
        pages = secrets.get_paginator("list_secrets").paginate(
            Filters=[{"Key": "name", "Values": ["prod/m"]}]
        )
        assert list(pages.search("SecretList[].Name")) == ["prod/mail"]


@pytest.mark.tracetwin(TWINS / "boto3-dynamo")
class TestItems:
    @pytest.fixture
    def orders(self, options):
        return boto3.resource("dynamodb", **options).Table("orders")

    def test_an_item_is_put_updated_and_deleted(self, orders):
        orders.put_item(Item={"pk": "o-7", "lines": [{"sku": "a", "count": 2}]})
        orders.update_item(
            Key={"pk": "o-7"},
            UpdateExpression="SET #n = :n",
            ExpressionAttributeNames={"#n": "note"},
            ExpressionAttributeValues={":n": "gift"},
        )
        assert orders.get_item(Key={"pk": "o-7"})["Item"] == {
            "pk": "o-7",
            "lines": [{"sku": "a", "count": 2}],
            "note": "gift",
        }
        orders.delete_item(Key={"pk": "o-1"})
        assert [item["pk"] for item in orders.scan()["Items"]] == ["o-2", "o-3", "o-7"]

    def test_a_condition_protects_an_item(self, orders):
        with pytest.raises(orders.meta.client.exceptions.ConditionalCheckFailedException):
            orders.put_item(Item={"pk": "o-2"}, ConditionExpression="attribute_not_exists(pk)")
        assert orders.get_item(Key={"pk": "o-2"})["Item"]["total"] == 25

    @pytest.mark.tracetwin(allow_unanswered=True)
    def test_what_was_never_recorded_is_refused_with_its_reason(self, orders):
        with pytest.raises(ClientError, match="not modelled with such a Limit"):
            orders.scan(Limit=1)
