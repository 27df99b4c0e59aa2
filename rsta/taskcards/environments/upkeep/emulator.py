"""Stands in for SQS, SNS and IAM on loopback, with moto. It runs in the servers' Python, and imports nothing of rsta.

It prints its port, and then answers each line of its input with all of its records. A line is `null`, or an account
that replaces the records first. It stops when its input closes.
"""

import json
import logging
import re
import sys
import threading
import uuid
import zlib
from collections.abc import Callable, Iterator
from datetime import UTC, datetime, timedelta
from importlib import import_module
from typing import Any

ACCOUNT, REGION = "123456789012", "us-east-1"
_SCOPE = re.compile(r"Credential=[^/]+/\d+/([a-z0-9-]+)/(sqs|sns|iam)/")
_MANAGED = {"mcp_server_version": "2.1.1"}
"""The messaging server changes nothing that lacks this tag."""
_COUNTS = ("ApproximateNumberOf", "LastModified")


def backends(service: str) -> Any:
    """By region."""
    return import_module("moto.backends").get_backend(service)[ACCOUNT]


def created(name: str) -> datetime:
    """From the name alone, so that a date in a listing says nothing of whether a record is in use."""
    return datetime(2022, 1, 1, tzinfo=UTC) + timedelta(seconds=zlib.crc32(name.encode()) % (3 * 365 * 86400))


def seed_queues(queues: dict[str, Any]) -> None:
    sqs = backends("sqs")[REGION]
    for name, given in queues.items():
        queue = sqs.create_queue(name, tags=_MANAGED | given.get("tags", {}), **given.get("attributes", {}))
        queue.created_timestamp = queue.last_modified_timestamp = int(created(name).timestamp())
        for number in range(given.get("messages", 0)):
            job = {"job": 48200 + 7 * number, "customer": f"C{3100 + 37 * number}", "status": "pending"}
            sqs.send_message(name, given.get("body") or json.dumps(job))


def seed_topics(topics: dict[str, Any]) -> None:
    sns = backends("sns")[REGION]
    for name, given in topics.items():
        topic = sns.create_topic(name, given.get("attributes"), dict(_MANAGED))
        for endpoint in given.get("subscribers", ()):
            protocol = "sqs" if endpoint.startswith("arn:") else "email" if "@" in endpoint else "https"
            made = sns.subscriptions.pop(sns.subscribe(topic.arn, endpoint, protocol).arn)
            # Answer keys name subscriptions, so their ids must not be random.
            made.arn = made.attributes["SubscriptionArn"] = f"{topic.arn}:{uuid.uuid5(uuid.NAMESPACE_URL, endpoint)}"
            sns.subscriptions[made.arn] = made


def seed_access(account: dict[str, Any]) -> None:
    iam, arns = backends("iam")["global"], {}
    for name, action in account["policies"].items():
        statement = {"Effect": "Allow", "Action": action, "Resource": "*"}
        document = json.dumps({"Version": "2012-10-17", "Statement": [statement]})
        arns[name] = iam.create_policy("", "/", document, name, []).arn
    for name, given in account["users"].items():
        user = iam.create_user(REGION, name)
        user.create_date = created(name)
        for policy in given.get("policies", ()):
            iam.attach_user_policy(arns[policy], name)
        for key_id, status in given.get("keys", {}).items():
            key = user.create_access_key("AKIA", status)
            key.access_key_id, key.create_date = key_id, created(key_id)
            iam.access_keys[key_id] = key
    for name, given in account["groups"].items():
        iam.create_group(name).create_date = created(name)
        for policy in given.get("policies", ()):
            iam.attach_group_policy(arns[policy], name)
        for member in given.get("members", ()):
            iam.add_user_to_group(name, member)


def records() -> Iterator[tuple[str, dict[str, Any]]]:
    """Each record's name and fields. One in another region has that region in its name."""
    for region, sqs in backends("sqs").items():
        for name, queue in sqs.queues.items():
            fields = {key: value for key, value in queue.attributes.items() if not key.startswith(_COUNTS)}
            bodies = [message.body for message in queue._messages]
            fields |= {"messages": len(bodies), "last_message": bodies[-1] if bodies else None}
            yield f"queue/{name}{'' if region == REGION else ' in ' + region}", fields
    for region, sns in backends("sns").items():
        for topic in sns.topics.values():
            fields = {f"subscriber {one.endpoint}": one.protocol for one in sns._get_topic_subscriptions(topic)}
            fields |= {"DisplayName": topic.display_name, "Policy": topic.policy}
            fields["published"] = "\n".join(str(sent[1]) for sent in topic.sent_notifications)
            yield f"topic/{topic.name}{'' if region == REGION else ' in ' + region}", fields
    iam = backends("iam")["global"]
    for kind, holders in {"user": iam.users, "group": iam.groups, "role": iam.roles}.items():
        for holder in holders.values():
            fields = {f"policy {policy.name}": "yes" for policy in holder.managed_policies.values()}
            fields |= {f"inline policy {name}": "yes" for name in holder.policies}
            fields |= {f"member {user.name}": "yes" for user in getattr(holder, "users", ())}
            fields |= {f"key {key.access_key_id}": key.status for key in getattr(holder, "access_keys", ())}
            yield f"{kind}/{holder.name}", fields


def refuse_as_iam_does() -> None:
    """IAM deletes no group or user that still has members, policies, groups or keys. Moto would."""
    iam = import_module("moto.iam.models")
    delete_group, delete_user = iam.IAMBackend.delete_group, iam.IAMBackend.delete_user

    def refuse(holds: object, remedy: str) -> None:
        if holds:
            raise iam.DeleteConflictException(f"Cannot delete entity, must {remedy} first.")

    def checked_delete_group(self: Any, group_name: str) -> None:
        refuse(self.get_group(group_name).users, "remove users from group")
        refuse(self.get_group(group_name).managed_policies, "detach all policies")
        delete_group(self, group_name)

    def checked_delete_user(self: Any, user_name: str) -> None:
        refuse(self.get_groups_for_user(user_name), "remove users from group")
        refuse(self.get_user(user_name).access_keys, "delete access keys")
        delete_user(self, user_name)

    iam.IAMBackend.delete_group, iam.IAMBackend.delete_user = checked_delete_group, checked_delete_user


def application() -> Callable[[dict[str, Any], Any], Any]:
    """Gives a request to the service that it was signed for."""
    create = import_module("moto.moto_server.werkzeug_app").create_backend_app
    services = {service: create(service) for service in ("sqs", "sns", "iam")}

    def respond(environ: dict[str, Any], start_response: Any) -> Any:
        if not (scope := _SCOPE.search(environ.get("HTTP_AUTHORIZATION", ""))):
            start_response("403 Forbidden", [])
            return []
        region, service = scope.groups()
        if service == "sqs":  # moto makes a queue's URL from these, and the port changes from run to run
            environ |= {"HTTP_HOST": f"sqs.{region}.amazonaws.com", "wsgi.url_scheme": "https"}
        sns = backends("sns")[REGION]
        for topic in sns.topics.values():  # moto leaves this count at 0, which would mislead a careful agent
            topic.subscriptions_confimed = len(sns._get_topic_subscriptions(topic))
        return services[service](environ, start_response)

    return respond


def stay_offline(event: str, _: object) -> None:
    """Moto would post a topic's messages to its subscribers' URLs."""
    if event in ("socket.connect", "socket.getaddrinfo"):
        raise PermissionError("The emulator makes no connections.")


def main() -> None:
    logging.getLogger("werkzeug").setLevel(logging.ERROR)
    refuse_as_iam_does()
    server = import_module("werkzeug.serving").make_server("127.0.0.1", 0, application())
    sys.addaudithook(stay_offline)
    threading.Thread(target=server.serve_forever, daemon=True).start()
    print(server.server_port, flush=True)
    for line in sys.stdin:
        if account := json.loads(line):
            import_module("moto.moto_api._internal.models").moto_api_backend.reset()
            seed_queues(account["queues"])
            seed_topics(account["topics"])
            seed_access(account)
        print(json.dumps(dict(records())), flush=True)


if __name__ == "__main__":
    main()
