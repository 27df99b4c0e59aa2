"""Serves the tracker through its WSGI handler, under /desk."""

import os
from typing import Any
from wsgiref.simple_server import make_server
from wsgiref.util import shift_path_info

from roundup.cgi.wsgi_handler import RequestDispatcher

tracker = RequestDispatcher("tracker")


def app(environ: dict[str, Any], start_response: Any) -> Any:
    shift_path_info(environ)
    if environ["CONTENT_TYPE"] == "text/plain":  # what wsgiref makes of a request with no body
        del environ["CONTENT_TYPE"]
    return tracker(environ, start_response)


make_server("127.0.0.1", int(os.environ["PORT"]), app).serve_forever()
