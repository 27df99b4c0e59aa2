"""Vowpal Wabbit on stdio, one JSON object a line: {"start": ARGUMENTS}, {"predict": LINES} or {"learn": LINES}."""

import json
import sys

from vowpalwabbit import Workspace


def main() -> None:
    workspace = None
    for line in sys.stdin:
        request = json.loads(line)
        if "start" in request:
            if workspace:
                workspace.finish()
            workspace = Workspace(request["start"], quiet=True)
        elif workspace and "learn" in request:
            workspace.learn(request["learn"])
        elif workspace:
            print(json.dumps(workspace.predict(request["predict"])), flush=True)


if __name__ == "__main__":
    main()
