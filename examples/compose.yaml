# Databases to try Grantbook with, on this machine's loopback only. See docs/stores.md.
#
#   export PGPASSWORD=choose-one
#   docker compose up -d postgres
#   grantbook init --owner ines --store postgres://grantbook@127.0.0.1/grantbook
#
#   docker compose up -d eventstoredb
#   grantbook init --owner ines --store "esdb://127.0.0.1:2113?tls=false"
services:
  postgres:
    image: postgres:15
    environment:
      POSTGRES_USER: grantbook
      POSTGRES_DB: grantbook
      # The image does not start without one.
      POSTGRES_PASSWORD: ${PGPASSWORD:-}
    ports: ["127.0.0.1:5432:5432"]
    volumes: ["postgres:/var/lib/postgresql/data"]

  eventstoredb:
    image: eventstore/eventstore:24.10.0-bookworm-slim
    environment:
      # No TLS, logins or access control: whoever reaches the port can write the ledger.
      EVENTSTORE_INSECURE: "true"
    ports: ["127.0.0.1:2113:2113"]
    volumes: ["eventstoredb:/var/lib/eventstore"]

volumes:
  postgres:
  eventstoredb:
