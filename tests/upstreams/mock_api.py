"""An HTTP API that echoes each request unless it is told otherwise, with an OAuth token endpoint."""

import json
from pathlib import Path
from urllib.parse import parse_qsl

from upstream_kit import Handler, serving


class ApiHandler(Handler):
    def get(self):
        server = self.server
        headers = {name.lower(): value for name, value in self.headers.items()}
        request = {"method": self.command, "path": self.path, "headers": headers, "body": self.body().decode()}
        if self.path == "/token":
            self.token(dict(parse_qsl(request["body"])) | {"basic": headers.get("authorization")})
            return
        server.seen.append(request)
        if not server.admits(headers.get("authorization")):
            self.reply(401, {"error": f"{headers.get('authorization')} is not valid"})
        elif not server.answers:
            self.reply(200, request, Set_Cookie="visitor=first")
        elif (answer := server.answers.pop(0)) == "hang":
            server.done.wait()
        elif answer != "drop":
            status, kind, body, more = answer
            self.start(status, kind, **more)
            self.wfile.write(body)

    post = put = patch = query = copy = delete = get

    def token(self, form):
        server = self.server
        if not server.grants(form):
            self.reply(401, {"error": "invalid_client", "got": form})
            return
        server.granted.append(form)
        self.reply(200, {"access_token": f"token-{len(server.granted)}", "expires_in": server.lifetime})


def api():
    state = {"seen": [], "answers": [], "granted": [], "lifetime": 3_600}
    return serving(ApiHandler, admits=lambda _: True, grants=lambda _: True, **state)


def document(paths, version=None):
    Path("billing.json").write_text(json.dumps((version or {"openapi": "3.1.0"}) | {"paths": paths}))
    return {"openapi": "billing.json"}


ORDERS = {"/orders": {"get": {"operationId": "listOrders"}, "post": {"operationId": "createOrder"}}}
