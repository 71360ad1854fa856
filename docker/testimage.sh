#!/usr/bin/env bash
# Makes the image of proofloop's own tests: the default sandbox, with Cargo, Jest and Vitest added.
set -euo pipefail

# shellcheck source=docker/derive.sh
. "$(dirname "$0")/derive.sh"

# The host's certificates, in case a proxy stands before npm. They do not stay in the image.
certificates() { cat "${NODE_EXTRA_CA_CERTS:-}" "${SSL_CERT_FILE:-}" /etc/ssl/certs/ca-certificates.crt 2>/dev/null || true; }

# Node looks for packages in every parent folder, so any project finds those in /node_modules.
install='
cat >/tmp/host.pem
apt-get update -qq
DEBIAN_FRONTEND=noninteractive apt-get install -qq -y --no-install-recommends cargo gcc libc6-dev
mkdir /tmp/npm && cd /tmp/npm
NODE_EXTRA_CA_CERTS=/tmp/host.pem npm install --cache /tmp/npm/cache --no-audit --no-fund --ignore-scripts \
	jest@29.7.0 vitest@3.2.4 vite@6.3.5 mocha@11.7.1
mv node_modules /node_modules
for tool in jest vitest mocha; do
	ln -s "/node_modules/.bin/$tool" /usr/local/bin/
	"$tool" --version
done
cargo --version
cd / && rm -rf /tmp/* /var/cache/apt/archives/*.deb /var/lib/apt/lists/* /usr/share/doc /usr/share/man
'

derive proofloop-test:local "Debian's packages and npm's (about two minutes)" "$(certificates)" \
	env ${NPM_CONFIG_REGISTRY:+"NPM_CONFIG_REGISTRY=$NPM_CONFIG_REGISTRY"} sh -euc "$install"
