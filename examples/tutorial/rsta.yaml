# The start of docs/tutorial.md. `python` must be the one that rsta is installed in.
mcpServers:
  shop: {command: python, args: [shop.py], timeout: 60s}
