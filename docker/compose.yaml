# A fleet on one machine, to try one out and to copy from: Temporal on PostgreSQL, its UI, an S3 store and two workers.
# Nothing here has a login or TLS, so every port is published on loopback only. See docs/fleet.md.
name: proofloop

x-bucket-keys: &bucket-keys
  AWS_ACCESS_KEY_ID: proofloop
  AWS_SECRET_ACCESS_KEY: ${PROOFLOOP_SECRET:?choose a secret for the database and the bucket}

x-worker: &worker
  image: proofloop-worker
  build: {context: .., dockerfile: docker/worker.Dockerfile}
  command: [--task-queue=proofloop, "--sandboxes=${PROOFLOOP_SANDBOXES:-4}"]
  environment:
    <<: *bucket-keys
    PROOFLOOP_STORE: s3://proofloop?region=us-east-1&use_path_style=true&endpoint=http://s3:8333
    TEMPORAL_ADDRESS: temporal:7233
    TEMPORAL_NAMESPACE: proofloop
    # With no value here, each is passed on if your shell has it.
    ANTHROPIC_API_KEY:
    OPENAI_API_KEY:
    GEMINI_API_KEY:
    OTEL_EXPORTER_OTLP_ENDPOINT:
  depends_on:
    namespace: {condition: service_completed_successfully}
    s3: {condition: service_healthy}
  restart: unless-stopped
  stop_grace_period: 80s # --grace, and then 40s to hand back what is left

services:
  postgres:
    image: postgres:16
    environment: {POSTGRES_USER: temporal, POSTGRES_PASSWORD: "${PROOFLOOP_SECRET}"}
    volumes: [postgres:/var/lib/postgresql/data]
    healthcheck: {test: [CMD, pg_isready, --host=127.0.0.1, --username=temporal], interval: 2s, retries: 60}
    restart: unless-stopped

  # Makes the two databases, or brings them up to the server's version.
  schema:
    image: temporalio/admin-tools:1.32.1
    environment: {SQL_PLUGIN: postgres12, SQL_HOST: postgres, SQL_PORT: "5432", SQL_USER: temporal, SQL_PASSWORD: "${PROOFLOOP_SECRET}"}
    entrypoint: [sh, -ec]
    command:
      - |
        for part in temporal:temporal temporal_visibility:visibility; do
          export SQL_DATABASE=$${part%:*}
          temporal-sql-tool create-database
          temporal-sql-tool setup-schema --version 0.0
          temporal-sql-tool update-schema --schema-name postgresql/v12/$${part#*:}
        done
    depends_on:
      postgres: {condition: service_healthy}

  temporal:
    image: temporalio/server:1.32.1
    environment:
      DB: postgres12
      DB_PORT: "5432"
      POSTGRES_SEEDS: postgres
      POSTGRES_USER: temporal
      POSTGRES_PWD: ${PROOFLOOP_SECRET}
      BIND_ON_IP: 0.0.0.0
      NUM_HISTORY_SHARDS: "64" # fixed at the first start
      DYNAMIC_CONFIG_FILE_PATH: /etc/temporal/dynamic.yaml
    configs: [{source: temporal, target: /etc/temporal/dynamic.yaml}]
    ports: ["127.0.0.1:7233:7233"]
    healthcheck: {test: [CMD, nc, -z, 127.0.0.1, "7233"], interval: 2s, retries: 60}
    depends_on:
      schema: {condition: service_completed_successfully}
    restart: unless-stopped

  namespace:
    image: temporalio/admin-tools:1.32.1
    environment: {TEMPORAL_ADDRESS: "temporal:7233", TEMPORAL_NAMESPACE: proofloop}
    entrypoint: [sh, -ec]
    command:
      - |
        for try in $$(seq 60); do
          temporal operator namespace describe --namespace proofloop && exit
          temporal operator namespace create --namespace proofloop --retention 720h || sleep 2
        done
        exit 1
    depends_on:
      temporal: {condition: service_healthy}

  ui:
    image: temporalio/ui:2.55.0
    environment: {TEMPORAL_ADDRESS: "temporal:7233", TEMPORAL_DEFAULT_NAMESPACE: proofloop}
    ports: ["127.0.0.1:8233:8080"]
    depends_on:
      temporal: {condition: service_healthy}
    restart: unless-stopped

  # It makes the bucket at the first write.
  s3:
    image: chrislusf/seaweedfs:4.18
    command: [mini, -dir=/data, -master.telemetry=false, -admin.ui=false, -webdav=false]
    environment: *bucket-keys
    volumes: [s3:/data]
    ports: ["127.0.0.1:8333:8333"]
    healthcheck: {test: [CMD, nc, -z, 127.0.0.1, "8333"], interval: 2s, retries: 60}
    restart: unless-stopped

  # A worker is known by its host's name and its home. With both kept, it finds its sandboxes again after a restart.
  worker-1:
    <<: *worker
    hostname: worker-1
    volumes: [worker-1:/var/lib/proofloop, /var/run/docker.sock:/var/run/docker.sock]

  worker-2:
    <<: *worker
    hostname: worker-2
    volumes: [worker-2:/var/lib/proofloop, /var/run/docker.sock:/var/run/docker.sock]

configs:
  temporal:
    content: |
      frontend.enableServerVersionCheck: [{value: false}]
      history.transferProcessorMaxPollRPS: [{value: 200}]
      system.forceSearchAttributesCacheRefreshOnRead: [{value: true}]

volumes: {postgres: {}, s3: {}, worker-1: {}, worker-2: {}}
