# Threadloom with PostgreSQL and pgvector. Settings come from .env; see docs/deployment.md.
name: threadloom

services:
  threadloom:
    build: .
    init: true
    restart: unless-stopped
    # Longer than THREADLOOM_DRAIN_SECONDS, so that running steps can finish.
    stop_grace_period: 20s
    env_file: .env
    environment:
      # The password goes apart from the URL, so that it may hold any character.
      DATABASE_URL: postgres://threadloom@database/threadloom
      PGPASSWORD: ${POSTGRES_PASSWORD:?set POSTGRES_PASSWORD in .env}
      HOST: 0.0.0.0
      PORT: 3000
      THREADLOOM_DATA_DIR: /data
    ports:
      - 127.0.0.1:3000:3000
    volumes:
      # The secret key and the admin token, unless .env sets them.
      - data:/data
    depends_on:
      database:
        condition: service_healthy

  database:
    image: pgvector/pgvector:pg17
    restart: unless-stopped
    shm_size: 256mb
    environment:
      POSTGRES_USER: threadloom
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?set POSTGRES_PASSWORD in .env}
    volumes:
      - database:/var/lib/postgresql/data
    healthcheck:
      # By TCP, which the temporary server of the first start does not listen on.
      test: [CMD, pg_isready, --host=127.0.0.1, --username=threadloom]
      interval: 2s
      retries: 30

volumes:
  data:
  database:
