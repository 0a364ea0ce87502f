# The tests replace SHOP_URL with the address of their own sandbox.
tokens:
  - {name: tests, token: a-token-for-the-turn-tests, role: operator, tenants: all}

tools:
  refund_order:
    description: Refund one line of an order.
    parameters:
      type: object
      properties:
        order_id: {type: string}
        amount: {type: integer, minimum: 1}
        reason: {type: string, maxLength: 40}
        speed: {type: string, enum: [standard, instant]}
      required: [order_id, amount]
      additionalProperties: false
    identity: [order_id]
    ignore: [reason]
    provider: {key_lifetime: 24h}
    send:
      http:
        url: SHOP_URL/refunds
        headers: {Idempotency-Key: "${op.key}"}
        json: {order: "${args.order_id}", amount: "${args.amount}", speed: "${args.speed}"}
    outcome: {id: /id}

  # It declares nothing about its provider, so a lost reply stays in doubt.
  billing.credit:
    description: Credit an account.
    parameters: &account
      type: object
      properties: {account: {type: string}}
      required: [account]
      additionalProperties: false
    model_may_repeat: true
    send:
      http: {url: SHOP_URL/refunds, json: {order: "${args.account}", from: billing}}
    outcome: {id: /id}

  loyalty.credit:
    description: Credit an account with points.
    parameters: *account
    send:
      http: {url: SHOP_URL/refunds, json: {order: "${args.account}", from: loyalty}}
    outcome: {id: /id}

  tag_order:
    description: Its map of tags has no strict form.
    parameters:
      type: object
      properties:
        tags: {type: object, additionalProperties: {type: string}}
      required: [tags]
    send:
      http: {url: SHOP_URL/refunds, json: {order: tagged}}

  lookup_stock:
    description: Say how many of a product are in stock.
    read_only: true
    parameters:
      type: object
      properties: {sku: {type: string}}
      required: [sku]
      additionalProperties: false
    send:
      http: {url: "SHOP_URL/stock/${args.sku}"}
      absent: [404]

outputs:
  stock_panel:
    schema:
      type: object
      properties:
        products:
          type: array
          items:
            type: object
            properties: {sku: {type: string}, quantity: {type: integer}, note: {type: string}}
            required: [sku, quantity]
            additionalProperties: false
      required: [products]
      additionalProperties: false
    claims:
      - {each: /products, tool: lookup_stock, arguments: {sku: /sku}, result: {quantity: /quantity}, complete: true}
