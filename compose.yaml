# Two nodes on one PostgreSQL, and a receiver on their network.
#
#   cat > .env <<END
#   HOOKLINE_API_KEY=$(openssl rand -hex 32)
#   HOOKLINE_ENCRYPTION_KEY=$(openssl rand -base64 32)
#   POSTGRES_PASSWORD=$(openssl rand -hex 16)
#   END
#   docker compose up --build
#
# The nodes answer on 127.0.0.1:8080 and :8081. Subscribe http://receiver:9000.
name: hookline

x-node: &node
  build: .
  restart: unless-stopped
  stop_grace_period: 30s # Running attempts get one timeout, 10 s, to finish.
  depends_on:
    postgres: {condition: service_healthy}
  environment:
    HOOKLINE_API_KEY: ${HOOKLINE_API_KEY:?set it to an operator key, such as the output of openssl rand -hex 32}
    HOOKLINE_ENCRYPTION_KEY: ${HOOKLINE_ENCRYPTION_KEY:?set it to the output of openssl rand -base64 32, and keep a copy}
    HOOKLINE_DATABASE_URL: postgres://hookline@postgres/hookline?sslmode=disable
    HOOKLINE_PRIVATE_TARGETS: receiver:9000
    PGPASSWORD: &password ${POSTGRES_PASSWORD:?set it to a password for the database, such as the output of openssl rand -hex 16}

services:
  node1:
    <<: *node
    ports: ["127.0.0.1:8080:8080"]

  node2:
    <<: *node
    ports: ["127.0.0.1:8081:8080"]

  receiver:
    build: .
    command: [listen, --listen, "0.0.0.0:9000"]
    restart: unless-stopped

  postgres:
    image: postgres:17
    restart: unless-stopped
    environment:
      POSTGRES_USER: hookline
      POSTGRES_PASSWORD: *password
    volumes: ["postgres:/var/lib/postgresql/data"]
    healthcheck:
      # Over TCP, because the image's set-up server listens only on a socket.
      test: [CMD, pg_isready, --host=127.0.0.1, --username=hookline]
      interval: 2s
      retries: 30

volumes:
  postgres:
