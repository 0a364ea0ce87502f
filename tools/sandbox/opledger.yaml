# These tools use the practice shop that `opledger sandbox` runs.
store: ./ledger-data
listen: 127.0.0.1:7411

tools:
  refund_order:
    description: Refund one line of an order.
    parameters:
      type: object
      properties:
        order_id: {type: string}
        line: {type: integer}
        amount: {type: integer, minimum: 1, description: In cents.}
        reason: {type: [string, "null"]}
      required: [order_id, line, amount, reason]
      additionalProperties: false
    identity: [order_id, line]  # two calls that agree on these are one refund
    ignore: [reason]            # a model rewords this when it retries
    resource: "order:${args.order_id}"
    amount: "${args.amount}"
    currency: USD
    unit: minor                 # the amount counts cents
    timeout: 2s
    provider:                   # what is true of the provider; leave out what you do not know
      key_lifetime: 24h
      commit_within: 3s
    base_url: http://127.0.0.1:7412
    send:
      http:
        url: /refunds
        headers: {Idempotency-Key: "${op.key}"}
        json: {order: "${args.order_id}", line: "${args.line}", amount: "${args.amount}", reference: "${op.id}"}
    outcome:
      id: /id
      state: {from: /status, succeeded: [succeeded], pending: [pending], failed: [failed]}
    lookup:
      http: {url: /refunds, query: {order: "${args.order_id}"}}
      items: /data
      match: {/reference: "${op.id}"}
      terms: {/amount: "${args.amount}"}
      pages: {more: /has_more, after: /id, param: starting_after}
    poll:
      http: {url: "/refunds/${op.outcome_id}"}
    listing:
      http: {url: /refunds, query: {since: "${since}"}}
      items: /data
      match: {/reference: "${op.id}"}
      amount: /amount
      pages: {more: /has_more, after: /id, param: starting_after}

  reserve_stock:
    description: Reserve stock of one product for an order. It must then be confirmed.
    parameters:
      type: object
      properties:
        order_id: {type: string}
        sku: {type: string}
        quantity: {type: integer, minimum: 1}
      required: [order_id, sku, quantity]
      additionalProperties: false
    identity: [order_id, sku]
    hold: /expires_at           # the shop says how long it keeps the stock
    undo: {tool: cancel_reservation, arguments: {reservation_id: "${op.outcome_id}"}}
    timeout: 2s
    provider:
      key_lifetime: 24h
      commit_within: 3s
    base_url: http://127.0.0.1:7412
    send:
      http:
        url: /reservations
        headers: {Idempotency-Key: "${op.key}"}
        json: {sku: "${args.sku}", quantity: "${args.quantity}", hold: 15m, reference: "${op.id}"}
    outcome: {id: /id}
    lookup:
      http: {url: /reservations, query: {sku: "${args.sku}"}}
      items: /data
      match: {/reference: "${op.id}"}
      pages: {more: /has_more, after: /id, param: starting_after}

  confirm_reservation:
    description: Keep reserved stock for good.
    parameters:
      type: object
      properties:
        reservation_id: {type: string}
      required: [reservation_id]
      additionalProperties: false
    identity: [reservation_id]
    confirms: {tool: reserve_stock, outcome_id: "${args.reservation_id}"}
    provider: {idempotent: true}
    base_url: http://127.0.0.1:7412
    send:
      http: {method: POST, url: "/reservations/${args.reservation_id}/confirm"}

  cancel_reservation:
    description: Give reserved stock back.
    parameters:
      type: object
      properties:
        reservation_id: {type: string}
      required: [reservation_id]
      additionalProperties: false
    identity: [reservation_id]
    undoes: {tool: reserve_stock, outcome_id: "${args.reservation_id}"}
    provider: {idempotent: true}
    base_url: http://127.0.0.1:7412
    send:
      http: {method: POST, url: "/reservations/${args.reservation_id}/cancel"}

  lookup_stock:
    description: Say how many of a product are in stock.
    read_only: true
    parameters:
      type: object
      properties:
        sku: {type: string}
      required: [sku]
      additionalProperties: false
    base_url: http://127.0.0.1:7412
    send:
      http: {url: "/stock/${args.sku}"}
      absent: [404]
