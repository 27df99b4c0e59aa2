"""An OpenAI-compatible endpoint on loopback, which answers from a script."""

import json
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

HANG = object()


class Completion(dict):
    """A reply that is sent as it is."""


def calling(*calls):
    """A reply with these tool calls, each a name and its arguments, which cost 100 and 7 tokens."""
    made = [
        {
            "id": f"c{at}",
            "function": {"name": name, "arguments": given if isinstance(given, str) else json.dumps(given)},
        }
        for at, (name, given) in enumerate(calls)
    ]
    usage = {"prompt_tokens": 100, "completion_tokens": 7}
    return Completion(choices=[{"message": {"content": None, "tool_calls": made}}], usage=usage)


@contextmanager
def scripted_chat(**script):
    """By the name of the schema asked for (`Text` for none), its replies in turn; the last one repeats.

    A reply is JSON, raw text, a status, HANG, or a function of the request. Gives the `llm` settings and the requests.
    """
    requests, closed = [], threading.Event()

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            requests.append(request := json.loads(self.rfile.read(int(self.headers["content-length"]))))
            request["shape"] = request.get("response_format", {}).get("json_schema", {}).get("name", "Text")
            replies = script.get(request["shape"], [500])
            reply = replies.pop(0) if len(replies) > 1 else replies[0]
            reply = reply(request) if callable(reply) else reply
            if reply is HANG:
                closed.wait()
                return
            content = reply if isinstance(reply, str) else json.dumps(reply)
            whole = reply if isinstance(reply, Completion) else {"choices": [{"message": {"content": content}}]}
            body = json.dumps(whole).encode()
            self.send_response(reply if isinstance(reply, int) else 200)
            self.send_header("content-length", str(len(body)))
            self.end_headers()
            self.wfile.write(body)

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        try:
            yield {"url": f"http://127.0.0.1:{server.server_port}/v1", "model": f"m-{id(requests)}"}, requests
        finally:
            closed.set()
            server.shutdown()
