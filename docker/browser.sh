#!/usr/bin/env bash
# Makes the image that takes the boot gate's screenshots: the default sandbox, with Debian's headless Chromium added.
set -euo pipefail

base=proofloop-sandbox:local
image=proofloop-browser:local
here=$(cd "$(dirname "$0")" && pwd)

"$here/image.sh"

# An image that was made from another recipe, or on another base, is made again.
recipe=$({ cat "$here/browser.sh" && docker image inspect --format '{{.Id}}' "$base"; } | cksum | cut -d ' ' -f 1)
made_from=$(docker image inspect --format '{{index .Config.Labels "proofloop.recipe"}}' "$image" 2>/dev/null) || true
[ "$made_from" = "$recipe" ] && exit 0

echo "Making $image from Debian's packages (about a minute)." >&2
container=proofloop-browser-image-$$
log=$(mktemp)
trap 'docker rm --force "$container" >/dev/null 2>&1; rm -f "$log"' EXIT

# Without a font, a page's text is not drawn.
install='
apt-get update -qq
DEBIAN_FRONTEND=noninteractive apt-get install -qq -y --no-install-recommends -o Dpkg::Options::=--force-unsafe-io \
	chromium-headless-shell fonts-dejavu-core
chromium-headless-shell --version
rm -rf /var/cache/apt/archives/*.deb /var/lib/apt/lists/* /usr/share/doc /usr/share/man
'

# The host's network, because an engine that engine.sh started has no bridge.
if ! docker run --name "$container" --network host "$base" sh -euc "$install" >"$log" 2>&1; then
	tail -n 20 "$log" >&2
	exit 1
fi
docker commit --change "LABEL proofloop.recipe=$recipe" --change 'CMD ["bash"]' "$container" "$image" >/dev/null
echo "Made $image." >&2
