sources:
  - tools: tools.json

signals:
  # Only the service knows how often each item comes back.
  returns: {file: returns.csv, key: sku}

risks:
  - name: wrong-item
    object: submit_order
    probability: signals.returns.rate
    check: {verify: check_compatibility, passes: result.compatible}
  - name: dead-end
    object: open_item
    probability: signals.returns.rate

rules:
  - name: express-shipping
    object: submit_order
    when: args.shipping == "express"
    require: approval
    delegate: manager
    say: Express shipping needs a manager's approval.
  - name: substitute
    object: submit_order
    when: args.sku.startsWith("TRAVEL")
    require: confirm
    say: A travel charger is a substitute, so the employee must accept it.
  - name: unapproved-seller
    object: buy_from_marketplace
    require: discourage
    say: This seller is not approved.
