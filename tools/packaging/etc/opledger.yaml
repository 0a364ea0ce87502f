# yaml-language-server: $schema=/usr/share/doc/opledger/docs/opledger.schema.json
# The configuration of opledger.service. Every key is in /usr/share/doc/opledger/docs/configuration.md.
# Every user can read this file. Put secrets in /etc/opledger/environment, and refer to them as ${env.NAME}.

store: /var/lib/opledger/store
listen: 127.0.0.1:7411

# tools:
#   refund:
#     profile: stripe.refund
