#!/usr/bin/env bash
# Makes the image that takes the boot gate's screenshots: the default sandbox, with Debian's headless Chromium added.
set -euo pipefail

# shellcheck source=docker/derive.sh
. "$(dirname "$0")/derive.sh"

# Without a font, a page's text is not drawn.
install='
apt-get update -qq
DEBIAN_FRONTEND=noninteractive apt-get install -qq -y --no-install-recommends -o Dpkg::Options::=--force-unsafe-io \
	chromium-headless-shell fonts-dejavu-core
chromium-headless-shell --version
rm -rf /var/cache/apt/archives/*.deb /var/lib/apt/lists/* /usr/share/doc /usr/share/man
'

derive proofloop-browser:local "Debian's packages (about a minute)" "" sh -euc "$install"
