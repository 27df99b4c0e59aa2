"""Runs localstripe on loopback and in memory. Its own command listens everywhere, and saves to a shared file."""

import os

from aiohttp import web
from localstripe import resources
from localstripe.server import app

resources.Store.dump_to_disk = lambda _: None
random_id = resources.random_id
resources.random_id = lambda length: "1" + random_id(length - 1)  # the recorder knows an id by its digit
web.run_app(app, host="127.0.0.1", port=int(os.environ["PORT"]))
