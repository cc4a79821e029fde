# Throwaway servers, for tests and for trying uhoh: docker compose up --wait postgres18
#
# Each server listens on the same port inside its container as outside, so that
# the container's own clients take the same URL as programs on the host.
name: uhoh

x-postgres-health: &postgres-health
  # Over TCP, because the server that initialises the data has only a socket.
  test: [CMD, pg_isready, --host=127.0.0.1, --username=postgres]
  interval: 1s
  timeout: 5s
  retries: 120

services:
  postgres15:
    image: postgres:15
    command: [postgres, --fsync=off, --full_page_writes=off, --max_connections=200]
    environment:
      POSTGRES_PASSWORD: throwaway-s3cret
      POSTGRES_INITDB_ARGS: --auth-host=scram-sha-256 --encoding=UTF8 --no-locale
      PGPORT: ${UHOH_POSTGRES15_PORT:-15415}
    ports: ["127.0.0.1:${UHOH_POSTGRES15_PORT:-15415}:${UHOH_POSTGRES15_PORT:-15415}"]
    healthcheck: *postgres-health

  postgres18:
    image: postgres:18
    command: [postgres, --fsync=off, --full_page_writes=off, --max_connections=200]
    environment:
      POSTGRES_PASSWORD: throwaway-s3cret
      POSTGRES_INITDB_ARGS: --auth-host=scram-sha-256 --encoding=UTF8 --no-locale
      PGPORT: ${UHOH_POSTGRES18_PORT:-15418}
    ports: ["127.0.0.1:${UHOH_POSTGRES18_PORT:-15418}:${UHOH_POSTGRES18_PORT:-15418}"]
    healthcheck: *postgres-health

  mysql:
    image: mysql:8.4
    command:
      - --port=${UHOH_MYSQL_PORT:-13384}
      - --max-allowed-packet=256M
      - --innodb-flush-log-at-trx-commit=0
      - --sync-binlog=0
    environment:
      MYSQL_ROOT_PASSWORD: throwaway-s3cret
    ports: ["127.0.0.1:${UHOH_MYSQL_PORT:-13384}:${UHOH_MYSQL_PORT:-13384}"]
    healthcheck:
      test: [CMD, mysqladmin, ping, --host=127.0.0.1, "--port=${UHOH_MYSQL_PORT:-13384}", --password=throwaway-s3cret]
      interval: 1s
      timeout: 5s
      retries: 120

  mariadb:
    image: mariadb:10.11
    command:
      - --port=${UHOH_MARIADB_PORT:-13311}
      - --max-allowed-packet=256M
      - --innodb-flush-log-at-trx-commit=0
      - --character-set-server=utf8mb4
      - --log-bin=binlog
      - --binlog-format=ROW
    environment:
      MARIADB_ROOT_PASSWORD: throwaway-s3cret
    ports: ["127.0.0.1:${UHOH_MARIADB_PORT:-13311}:${UHOH_MARIADB_PORT:-13311}"]
    healthcheck:
      test: [CMD, mariadb-admin, ping, --host=127.0.0.1, "--port=${UHOH_MARIADB_PORT:-13311}", --password=throwaway-s3cret]
      interval: 1s
      timeout: 5s
      retries: 120
