# The image of a fleet's worker. Build it from the root of the source:
#   docker build --file docker/worker.Dockerfile --tag proofloop-worker .
# It runs no engine of its own: give it a socket, or DOCKER_HOST.
FROM golang:1.26-bookworm AS build
WORKDIR /src
COPY . .
RUN make release

# The docker command builds the images that a contract or a Harbor task describes.
FROM docker:28-cli AS docker

FROM debian:bookworm-slim
RUN apt-get update \
 && apt-get install -y --no-install-recommends ca-certificates curl git \
 && rm -rf /var/lib/apt/lists/*
COPY --from=docker /usr/local/bin/docker /usr/local/bin/
COPY --from=docker /usr/local/libexec/docker/cli-plugins/docker-buildx /usr/local/libexec/docker/cli-plugins/
COPY --from=build /src/dist/proofloop /usr/local/bin/
ENV PROOFLOOP_HOME=/var/lib/proofloop
VOLUME /var/lib/proofloop
EXPOSE 8751
HEALTHCHECK --interval=15s --timeout=5s CMD ["curl", "--fail", "--silent", "http://127.0.0.1:8751/healthz"]
ENTRYPOINT ["proofloop", "worker", "--health=:8751"]
CMD ["--task-queue=proofloop"]
