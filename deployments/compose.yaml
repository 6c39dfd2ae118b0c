# The shared installation; docs/operations.md explains it. It has no default password, and its
# ports are on loopback unless LISTEN_ON says otherwise.
name: painter

x-keys: &keys
  AWS_ACCESS_KEY_ID: painter
  AWS_SECRET_ACCESS_KEY: ${S3_SECRET:?choose a secret for the S3 server}

x-settings: &settings
  <<: *keys
  AWS_ENDPOINT_URL: http://s3:8333
  AWS_EC2_METADATA_DISABLED: "true"
  PAINTER_DATABASE_URL: postgresql://painter:${POSTGRES_PASSWORD}@postgres/painter
  PAINTER_STORAGE_URL: s3://painter/store
  PREFECT_API_URL: http://prefect:4200/api
  PREFECT_API_AUTH_STRING: painter:${PREFECT_PASSWORD}

x-image: &image
  build:
    context: ..
    dockerfile: deployments/Dockerfile

x-worker: &worker
  <<: *image
  environment: *settings
  init: true
  restart: unless-stopped
  depends_on:
    deploy: {condition: service_completed_successfully}
    s3: {condition: service_started}

services:
  postgres:
    image: postgres:17
    restart: unless-stopped
    environment:
      POSTGRES_USER: painter
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?choose a password for Postgres, of letters and digits}
    configs:
      - {source: prefect-database, target: /docker-entrypoint-initdb.d/prefect.sql}
    volumes: ["postgres:/var/lib/postgresql/data"]
    ports: ["${LISTEN_ON:-127.0.0.1}:5432:5432"]
    healthcheck:
      test: [CMD, pg_isready, --host=127.0.0.1, --username=painter]
      interval: 5s
      retries: 20

  s3:
    image: chrislusf/seaweedfs
    restart: unless-stopped
    # Only the S3 port asks for keys, so the others stay on the container's loopback.
    command: >-
      server -dir=/data -ip=127.0.0.1 -ip.bind=127.0.0.1 -master.telemetry=false -master.peers=none
      -master.volumeSizeLimitMB=1024 -volume.max=0 -s3 -s3.ip.bind=0.0.0.0 -s3.port.iceberg=0
    environment: *keys
    volumes: ["s3:/data"]
    ports: ["${LISTEN_ON:-127.0.0.1}:8333:8333"]

  prefect:
    <<: *image
    restart: unless-stopped
    command: prefect server start --host 0.0.0.0
    environment:
      PREFECT_SERVER_API_AUTH_STRING: painter:${PREFECT_PASSWORD:?choose a password for Prefect}
      PREFECT_SERVER_DATABASE_CONNECTION_URL: postgresql+asyncpg://painter:${POSTGRES_PASSWORD}@postgres/prefect
      PREFECT_SERVER_UI_API_URL: /api
      PREFECT_SERVER_UI_STATIC_DIRECTORY: /home/painter/ui
    ports: ["${LISTEN_ON:-127.0.0.1}:4200:4200"]
    depends_on:
      postgres: {condition: service_healthy}
    healthcheck:
      test: [CMD, python, -c, "import urllib.request as r; r.urlopen('http://127.0.0.1:4200/api/health')"]
      interval: 5s
      retries: 40

  deploy:
    <<: *image
    command: painter deploy --nightly-at ${NIGHTLY_AT:-02:00} --timezone ${TIMEZONE:-UTC}
    environment: *settings
    depends_on:
      prefect: {condition: service_healthy}

  cpu-worker:
    <<: *worker
    command: painter worker cpu
    volumes: ["${IMAGES:?name the folder that holds your catalogs and images}:/images:ro"]

  gpu-worker:
    <<: *worker
    command: painter worker gpu
    deploy:
      resources:
        reservations:
          devices: [{driver: nvidia, count: 1, capabilities: [gpu]}]

configs:
  prefect-database:
    content: CREATE DATABASE prefect;

volumes:
  postgres:
  s3:
