"""Tells people of new requests: by webhook, through Apprise, and in Slack."""
