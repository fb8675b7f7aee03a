# Run `perc secrets > .env` first. docs/deploying.md has the rest.

x-marketplace-settings: &marketplace-settings
  PERC_DATABASE_URL: postgresql://perc:${POSTGRES_PASSWORD:?}@postgres:5432/perc
  PERC_MARKETPLACE_ACCESS_KEY: ${PERC_MARKETPLACE_ACCESS_KEY:?}
  PERC_MARKETPLACE_SECRET_KEY: ${PERC_MARKETPLACE_SECRET_KEY:?}
  PERC_MARKETPLACE_TEAM_ACCESS_KEY: ${PERC_MARKETPLACE_TEAM_ACCESS_KEY:?}
  PERC_MARKETPLACE_TEAM_SECRET_KEY: ${PERC_MARKETPLACE_TEAM_SECRET_KEY:?}
  PERC_PROXIES: ${PERC_PROXIES:-0}

x-service: &service
  build: .
  restart: unless-stopped
  stop_grace_period: 40s
  volumes: ["home:/home/perc"] # holds the default artifact store
  depends_on:
    migrate: { condition: service_completed_successfully }
    redis: { condition: service_healthy }
  environment:
    <<: *marketplace-settings
    PERC_BROKER_URL: redis://:${REDIS_PASSWORD:?}@redis:6379/0
    PERC_API_TOKEN: ${PERC_API_TOKEN:?}
    PERC_SECRET_KEY: ${PERC_SECRET_KEY:?}
    PERC_PUBLIC_URL: ${PERC_PUBLIC_URL:-http://127.0.0.1:8000}
    PERC_INTERNAL_URL: http://web:8000
    PERC_MARKETPLACE_URL: http://marketplace:8001
    PERC_MARKETPLACE_PUBLIC_URL: ${PERC_MARKETPLACE_PUBLIC_URL:-http://127.0.0.1:8001}
    PERC_ARTIFACT_URL:
    PERC_ENGINE_MEMORY_MB:
    PERC_MTURK_ENDPOINT:
    PERC_MTURK_PRODUCTION:
    AWS_ACCESS_KEY_ID:
    AWS_SECRET_ACCESS_KEY:
    PERC_PROLIFIC_URL:
    PERC_PROLIFIC_TOKEN:
    PERC_PROLIFIC_PROJECT:
    PERC_MODEL_URL:
    PERC_MODEL_API_KEY:
    PERC_MODEL_TIMEOUT:
    PERC_IMAGE_MODEL:

services:
  postgres:
    image: postgres:17
    restart: unless-stopped
    environment:
      POSTGRES_USER: perc
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?}
    volumes: ["postgres:/var/lib/postgresql/data"]
    healthcheck:
      test: [CMD, pg_isready, --host, 127.0.0.1, --username, perc]
      interval: 5s
      retries: 12

  redis:
    image: redis:7
    restart: unless-stopped
    command: [redis-server, --requirepass, "${REDIS_PASSWORD:?}"]
    environment:
      REDISCLI_AUTH: ${REDIS_PASSWORD:?}
    volumes: ["redis:/data"]
    healthcheck:
      test: [CMD-SHELL, redis-cli ping | grep PONG]
      interval: 5s

  migrate:
    build: .
    command: [migrate]
    environment: *marketplace-settings
    depends_on:
      postgres: { condition: service_healthy }

  web:
    <<: *service
    command: [web, --host, 0.0.0.0, --port, "8000"]
    ports: ["127.0.0.1:8000:8000"]
    healthcheck:
      test: [CMD, python, -c, "import urllib.request as u; u.urlopen('http://127.0.0.1:8000/readyz')"]
      interval: 10s

  worker:
    <<: *service
    command: [worker, --only, crowd]

  engine:
    <<: *service
    command: [worker, --only, engine, --threads, "2"]

  sweep:
    <<: *service
    command: [sweep]

  marketplace:
    <<: *service
    command: [marketplace, --host, 0.0.0.0, --port, "8001"]
    environment: *marketplace-settings
    ports: ["127.0.0.1:8001:8001"]
    healthcheck:
      test: [CMD, python, -c, "import urllib.request as u; u.urlopen('http://127.0.0.1:8001/healthz')"]
      interval: 10s

volumes:
  home:
  postgres:
  redis:
