# The dashboard with Dagster, two workers, Postgres, Redis and SeaweedFS. See docs/how-to/deploy.md.
name: quality

x-lasting: &lasting
  restart: unless-stopped
  logging: { driver: local }  # which rotates its files, unlike the default

x-quality: &quality
  <<: *lasting
  build: { context: .., dockerfile: deploy/Dockerfile }
  init: true
  user: ${QUALITY_USER:?the uid:gid that owns the project's folder}
  volumes:
    - ${QUALITY_PROJECT:?the absolute path of the project's folder}:/project
  # The settings choose the names of notifiers' and SQL sources' secrets, so a file holds them.
  env_file: ["${QUALITY_SECRETS:-/dev/null}", exported.env]
  environment:
    HOME: /tmp
    QUALITY_DATABASE_URL: postgresql://quality:${QUALITY_PASSWORD:?letters and digits}@postgres/quality
    QUALITY_BROKER_URL: redis://:${QUALITY_PASSWORD}@redis:6379/0
    AWS_ENDPOINT_URL: http://s3:8333
    AWS_ALLOW_HTTP: "true"
    AWS_REGION: us-east-1
    AWS_ACCESS_KEY_ID: quality
    AWS_SECRET_ACCESS_KEY: ${QUALITY_PASSWORD}
    QUALITY_READ_TOKENS: ${QUALITY_READ_TOKENS:?see docs/how-to/serve.md}
    QUALITY_SEND_TOKENS: ${QUALITY_SEND_TOKENS:?see docs/how-to/serve.md}
    QUALITY_VIEW_TOKENS: ${QUALITY_VIEW_TOKENS:-}
  depends_on:
    postgres: { condition: service_healthy }
    redis: { condition: service_started }
    s3: { condition: service_started }
    bucket: { condition: service_completed_successfully }

services:
  serve:
    <<: *quality
    command: [serve, --host, 0.0.0.0, --allowed-host, serve]
    ports: ["127.0.0.1:8000:8000"]

  worker:
    <<: *quality
    command: [worker]
    deploy: { replicas: 2 }

  postgres:
    <<: *lasting
    image: postgres:17
    environment:
      POSTGRES_USER: quality
      POSTGRES_PASSWORD: ${QUALITY_PASSWORD}
    volumes: ["postgres:/var/lib/postgresql/data"]
    healthcheck:
      test: [CMD, pg_isready, --host, 127.0.0.1, --username, quality]
      interval: 3s
      retries: 20

  redis:
    <<: *lasting
    image: redis:7
    command: [redis-server, --appendonly, "yes", --requirepass, "${QUALITY_PASSWORD}"]
    volumes: ["redis:/data"]

  # Only its S3 port asks for a key, and opening that one opens another, which takes identity
  # changes from anyone. So it has no network, and `s3` relays the S3 requests through a socket.
  seaweedfs:
    <<: *lasting
    image: &seaweedfs chrislusf/seaweedfs:4.18
    network_mode: none
    command:
      - server
      - -dir=/data
      - -ip=127.0.0.1
      - -ip.bind=127.0.0.1
      - -s3
      - -s3.ip.bind=127.0.0.1
      - -s3.localSocket=/data/s3.sock
      - -s3.port.iceberg=0
      - -master.telemetry=false
      - -master.volumeSizeLimitMB=1024
      - -volume.max=1000
    environment:
      AWS_ACCESS_KEY_ID: quality
      AWS_SECRET_ACCESS_KEY: ${QUALITY_PASSWORD}
    volumes: ["s3:/data"]
    healthcheck:
      test: [CMD, wget, -q, -O, /dev/null, "http://127.0.0.1:8333/healthz"]
      interval: 5s
      start_period: 120s

  s3:
    <<: *lasting
    image: alpine/socat:1.8.0.3
    init: true
    command: ["TCP-LISTEN:8333,fork,reuseaddr,nodelay,backlog=512", "UNIX-CONNECT:/data/s3.sock"]
    volumes: ["s3:/data:ro"]
    depends_on:
      seaweedfs: { condition: service_healthy }

  # Makes the bucket if it is missing, since reading needs it before anything is written.
  bucket:
    image: *seaweedfs
    network_mode: service:seaweedfs
    entrypoint: [sh, -c]
    command:
      - |
        ask() { echo "$$1" | weed shell -master=127.0.0.1:9333; }
        is_made() { ask s3.bucket.list | grep -q '^[> ]*quality[[:space:]]'; }
        is_made || { ask 's3.bucket.create -name quality'; is_made; }
    depends_on:
      seaweedfs: { condition: service_healthy }

volumes:
  postgres:
  redis:
  s3:
