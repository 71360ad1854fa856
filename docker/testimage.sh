#!/usr/bin/env bash
# Makes the image of proofloop's own tests: the default sandbox, with Cargo, Jest and Vitest added.
set -euo pipefail

base=proofloop-sandbox:local
image=proofloop-test:local
here=$(cd "$(dirname "$0")" && pwd)

"$here/image.sh"

# An image that was made from another recipe, or on another base, is made again.
recipe=$({ cat "$here/testimage.sh" && docker image inspect --format '{{.Id}}' "$base"; } | cksum | cut -d ' ' -f 1)
made_from=$(docker image inspect --format '{{index .Config.Labels "proofloop.recipe"}}' "$image" 2>/dev/null) || true
[ "$made_from" = "$recipe" ] && exit 0

echo "Making $image from Debian's packages and npm's (about two minutes)." >&2
container=proofloop-test-image-$$
log=$(mktemp)
trap 'docker rm --force "$container" >/dev/null 2>&1; rm -f "$log"' EXIT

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

# The host's network, because an engine that engine.sh started has no bridge.
if ! certificates | docker run --interactive --name "$container" --network host "$base" \
	env ${NPM_CONFIG_REGISTRY:+"NPM_CONFIG_REGISTRY=$NPM_CONFIG_REGISTRY"} sh -euc "$install" >"$log" 2>&1; then
	tail -n 20 "$log" >&2
	exit 1
fi
docker commit --change "LABEL proofloop.recipe=$recipe" --change 'CMD ["bash"]' "$container" "$image" >/dev/null
echo "Made $image." >&2
