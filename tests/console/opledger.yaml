# SHOP_URL is replaced by the sandbox's address, and FOLDER by the test's own folder.
store: ./ledger-data
tokens:
  - {name: agent, token: agent-token-for-console-tests, role: caller, tenants: all}
  - {name: support, token: support-token-for-console-tests, role: operator, tenants: all}
  - {name: finance, token: finance-token-for-console-tests, role: operator, tenants: all}
  - {name: audit, token: audit-token-for-console-tests, role: auditor, tenants: all}
  - {name: shop_b, token: shop_b-token-for-console-tests, role: operator, tenants: [shop_B]}
  - {name: ann, token: ann-token-for-console-tests, role: approver, tenants: all}
  - {name: bo, token: bo-token-for-console-tests, role: approver, tenants: all}

tools:
  refund_order:
    description: Refund an order.
    parameters: &refund
      type: object
      properties:
        order_id: {type: string}
        amount: {type: number}
        reason: {type: string}
        details: {type: object}
      required: [order_id, amount]
      additionalProperties: false
    identity: [order_id]
    ignore: [reason]
    resource: "order:${args.order_id}"
    amount: "${args.amount}"
    currency: USD
    approval: {above: 200}
    pause_on: [duplicate_effect]
    provider: {commit_within: 2s}
    base_url: SHOP_URL
    # No key, so that the shop would really refund twice if it were asked twice.
    send: &send
      http:
        url: /refunds
        json: {order: "${args.order_id}", amount: "${args.amount}", reference: "${op.id}"}
    outcome:
      id: /id
      state: {from: /status, succeeded: [succeeded], pending: [pending], failed: [failed]}
    lookup:
      http: {url: /refunds, query: {order: "${args.order_id}"}}
      items: /data
      match: {/reference: "${op.id}"}
      pages: single

  refund_payment:
    description: Refund a card payment.
    parameters: &payment
      type: object
      properties:
        order_id: {type: string}
        amount: {type: integer}
        currency: {type: string}
      required: [order_id, amount, currency]
    identity: [order_id]
    resource: "order:${args.order_id}"
    amount: "${args.amount}"
    currency: "${args.currency}"
    unit: minor
    facts: {command: [cat, FOLDER/order.json], require: {/state: delivered}}
    approval: {above: 10000, approvers: 2, expires_after: 4h}
    base_url: SHOP_URL
    send: *send
    outcome: {id: /id}

  flash_discount:
    description: Give a discount, if someone approves at once.
    parameters: *payment
    identity: [order_id]
    approval: {expires_after: 1s}
    base_url: SHOP_URL
    send: *send
    outcome: {id: /id}

  # Neither key nor lookup: after a lost reply only a person can find out.
  goodwill_credit:
    description: Give a customer credit as an apology.
    parameters: *refund
    identity: [order_id]
    amount: "${args.amount}"
    currency: EUR
    base_url: SHOP_URL
    send: *send
    outcome: {id: /id}

  bank_payout:
    description: Pay out by bank transfer, which can land an hour late.
    parameters: *refund
    identity: [order_id]
    provider: {commit_within: 1h}
    base_url: SHOP_URL
    send: *send
    outcome: {id: /id}

  reserve_stock:
    description: Reserve one of a product.
    parameters: {type: object, properties: {sku: {type: string}}, required: [sku]}
    identity: [sku]
    base_url: SHOP_URL
    send:
      http: {url: /reservations, json: {sku: "${args.sku}"}}
    outcome: {id: /id}

  cancel_reservation:
    description: Give reserved stock back.
    parameters: {type: object, properties: {id: {type: string}}, required: [id]}
    identity: [id]
    undoes: {tool: reserve_stock, outcome_id: "${args.id}"}
    provider: {idempotent: true}
    base_url: SHOP_URL
    send:
      http: {method: POST, url: "/reservations/${args.id}/cancel"}

  hold_stock:
    description: Keep one of a product for a quarter of an hour.
    parameters: {type: object, properties: {sku: {type: string}}, required: [sku]}
    identity: [sku]
    hold: 15m
    undo: {tool: release_stock, arguments: {id: "${op.outcome_id}"}}
    base_url: SHOP_URL
    send:
      http: {url: /reservations, json: {sku: "${args.sku}"}}
    outcome: {id: /id}

  confirm_stock:
    description: Keep held stock for good.
    parameters: {type: object, properties: {id: {type: string}}, required: [id]}
    identity: [id]
    confirms: {tool: hold_stock, outcome_id: "${args.id}"}
    base_url: SHOP_URL
    send:
      http: {method: POST, url: "/reservations/${args.id}/confirm"}

  release_stock:
    description: Give held stock back.
    parameters: {type: object, properties: {id: {type: string}}, required: [id]}
    identity: [id]
    undoes: {tool: hold_stock, outcome_id: "${args.id}"}
    base_url: SHOP_URL
    send:
      http: {method: POST, url: "/reservations/${args.id}/cancel"}

  charge_order:
    description: Take the payment for an order.
    parameters: *refund
    identity: [order_id]
    amount: "${args.amount}"
    currency: USD
    undo: {tool: refund_order, arguments: {order_id: "${args.order_id}", amount: "${args.amount}"}}
    send: {command: [echo, '{"verdict": "succeeded"}']}

  refund_orders:
    description: Refund the same amount on many orders.
    parameters:
      type: object
      properties:
        orders: {type: array, items: {type: object, properties: {id: {type: string}, currency: {type: string}}}}
        amount: {type: integer}
        reason: {type: string}
      required: [orders, amount]
    each: orders
    identity: [/orders/id]
    amount: "${args.amount}"
    currency: "${args.orders.currency}"
    unit: minor
    approval: always
    base_url: SHOP_URL
    send:
      http: {url: /refunds, json: {order: "${args.orders.id}", amount: "${args.amount}"}}
    outcome: {id: /id}

  lookup_stock:
    description: Say how many of a product are in stock.
    read_only: true
    parameters: {type: object, properties: {sku: {type: string}}, required: [sku]}
    base_url: SHOP_URL
    send:
      http: {url: "/stock/${args.sku}"}
