# Serve it with: rsta serve --config examples/gateway.yaml
mcpServers:
  # `python` must be the one that rsta is installed in.
  shop: {command: python, args: [shop.py], timeout: 60s}
rules:
  - name: large-refund
    object: shop.refund
    when: args.amount > 500
    require: approval
    delegate: manager
    say: Refunds over 500 need a manager.
