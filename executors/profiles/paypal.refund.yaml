# Refunds through PayPal's Payments API v2. Needs PAYPAL_CLIENT_ID and PAYPAL_CLIENT_SECRET.
# Sources: [api] https://github.com/paypal/paypal-rest-api-specifications, openapi/payments_payment_v2.json
#          [sdk] npm @paypal/paypal-server-sdk 2.5.0
#          [currencies] https://developer.paypal.com/docs/api/reference/currency-codes/
description: Refund part or all of a captured PayPal payment.
parameters:
  type: object
  properties:
    capture_id: {type: string, pattern: '\S', description: The id of the captured payment.}
    # Required, since PayPal refunds all that is left when there is no amount. [api] refund_request
    # Each amount has one spelling, or a retry that wrote 10.0 for 10.00 would be a second refund.
    # HUF, JPY and TWD take no decimals [currencies]: for those, override the pattern with ^[1-9][0-9]*$.
    amount:
      type: string
      pattern: '^([1-9][0-9]{0,27}\.[0-9]{2}|0\.(0[1-9]|[1-9][0-9]))$'
      description: With exactly two decimals, such as 10.00.
    currency: {type: string, pattern: "^[A-Z]{3}$", description: "The payment's currency, such as USD."}
    note:  # [api] note_to_payer: one line of 1 to 255 characters
      type: [string, "null"]
      pattern: "^.{1,255}$"
      description: The reason, on one line. The payer sees it.
  required: [capture_id, amount, currency, note]
  additionalProperties: false
identity: [capture_id, amount]
ignore: [note]
model_may_repeat: true
resource: "paypal:${args.capture_id}"
amount: "${args.amount}"
unit: major  # [sdk] Money.value is a decimal number of dollars, euros or yen, so no currency needs `decimals`.
currency: "${args.currency}"
provider:  # No commit_within: PayPal states none.
  key_lifetime: 45d  # [api] PayPal-Request-Id: keys are stored for 45 days.
base_url: https://api-m.paypal.com  # [sdk] The sandbox is https://api-m.sandbox.paypal.com.
send:
  http:
    url: "/v2/payments/captures/${args.capture_id}/refund"
    auth: &auth
      oauth2:  # [sdk] OAuthAuthorizationController
        token_url: /v1/oauth2/token
        client_id: "${env.PAYPAL_CLIENT_ID}"
        client_secret: "${env.PAYPAL_CLIENT_SECRET}"
    headers:
      PayPal-Request-Id: "${op.key}"
      Prefer: return=representation  # [api] Otherwise the reply has no amount.
    json:
      amount: {currency_code: "${args.currency}", value: "${args.amount}"}
      custom_id: "${op.id}"  # [api] It appears in PayPal's reports, where a person can look for it.
      note_to_payer: "${args.note}"
  rules:
    # [api] 409: an earlier request is still running. The name is matched under any status, to be safe.
    - {when: {/details: {contains: PREVIOUS_REQUEST_IN_PROGRESS}}, verdict: unknown}
    # Not among this endpoint's listed errors, but it could only mean that the key was used.
    - {when: {/details: {contains: DUPLICATE_REQUEST_ID}}, verdict: unknown}
    - {when: {/name: DUPLICATE_REQUEST_ID}, verdict: unknown}
    # [api] Not conclusive: nothing says that the key is looked at before, say, CAPTURE_FULLY_REFUNDED is.
    - status: [400, 403, 404, 422]
      when: {/details/0/description: {exists: true}}
      verdict: failed
      message: /details/0/description
outcome:
  id: /id
  state: {from: /status, succeeded: [COMPLETED], pending: [PENDING], failed: [FAILED, CANCELLED]}  # [api] refund_status
  result: {id: /id, status: /status, amount: /amount/value, currency: /amount/currency_code}
# No lookup: a refund can be read only by its own id. [api]
poll:
  http: {url: "/v2/payments/refunds/${op.outcome_id}", auth: *auth}
