# The default sandbox image. image.sh makes its twin where no registry answers.
FROM golang:1.26-bookworm AS go
FROM node:20-bookworm-slim AS node

FROM debian:bookworm-slim
RUN apt-get update \
 && apt-get install -y --no-install-recommends \
      git make python3 python3-pip python3-venv python3-pytest python-is-python3 ca-certificates procps libstdc++6 \
 && rm -rf /var/lib/apt/lists/*
COPY --from=go /usr/local/go /usr/local/go
COPY --from=node /usr/local/bin/node /usr/local/bin/node
COPY --from=node /usr/local/lib/node_modules/npm /usr/local/lib/node_modules/npm
RUN ln -sf ../lib/node_modules/npm/bin/npm-cli.js /usr/local/bin/npm \
 && ln -sf ../lib/node_modules/npm/bin/npx-cli.js /usr/local/bin/npx
ENV PATH=/usr/local/go/bin:$PATH LANG=C.UTF-8 GOTOOLCHAIN=local
COPY warm.sh /tmp/warm.sh
RUN sh /tmp/warm.sh && rm /tmp/warm.sh
CMD ["bash"]
