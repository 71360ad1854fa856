#!/usr/bin/env bash
# Makes the default sandbox image: git, bash, make, Python with pip and pytest, Go and Node.
# It builds the Dockerfile where a registry answers, and otherwise bootstraps Debian.
set -euo pipefail

image=proofloop-sandbox:local
here=$(cd "$(dirname "$0")" && pwd)

# An image that was made from another recipe is made again.
recipe=$(cat "$here"/{Dockerfile,image.sh,warm.sh} | cksum | cut -d ' ' -f 1)
made_from=$(docker image inspect --format '{{index .Config.Labels "proofloop.recipe"}}' "$image" 2>/dev/null) || true
[ "$made_from" = "$recipe" ] && exit 0

if docker pull --quiet debian:bookworm-slim >/dev/null 2>&1; then
	echo "Building $image from docker/Dockerfile." >&2
	# The host's network, because an engine that engine.sh started has no bridge.
	docker build --network host --label "proofloop.recipe=$recipe" --tag "$image" "$here"
	exit 0
fi

if [ "$(id -u)" != 0 ] || ! command -v apt-get >/dev/null; then
	echo "No registry answers, and bootstrapping $image needs root on Debian." >&2
	echo "Load it from a machine that has it: docker save $image | ssh THIS-HOST docker load" >&2
	exit 1
fi

echo "No registry answers: bootstrapping $image from Debian's packages (about two minutes)." >&2
PATH=$PATH:/usr/sbin:/sbin
if ! command -v debootstrap >/dev/null; then
	apt-get update -qq
	DEBIAN_FRONTEND=noninteractive apt-get install -qq -y --no-install-recommends debootstrap >/dev/null
fi

work=$(mktemp -d)
root=$work/root
trap 'rm -rf --one-file-system "$work"' EXIT

packages=git,make,python3,python3-pip,python3-venv,python3-pytest,python-is-python3,ca-certificates,procps,libstdc++6
command -v node >/dev/null || packages+=,nodejs
if ! debootstrap --variant=minbase --include="$packages" bookworm "$root" >"$work/log" 2>&1; then
	tail -n 20 "$work/log" >&2
	exit 1
fi
rm -rf "$root"/var/cache/apt/archives/*.deb "$root"/var/lib/apt/lists/* "$root"/usr/share/{doc,man,locale}

cp -RL "$(go env GOROOT)" "$root/usr/local/go"
rm -rf "$root"/usr/local/go/{test,api,doc}

if command -v node >/dev/null; then
	node=$(node -p process.execPath)
	install -m 755 "$node" "$root/usr/local/bin/node"
	npm=$(dirname "$node")/../lib/node_modules/npm
	if [ -d "$npm" ]; then
		mkdir -p "$root/usr/local/lib/node_modules"
		cp -RL "$npm" "$root/usr/local/lib/node_modules/npm"
		ln -s ../lib/node_modules/npm/bin/npm-cli.js "$root/usr/local/bin/npm"
		ln -s ../lib/node_modules/npm/bin/npx-cli.js "$root/usr/local/bin/npx"
	fi
fi

path=/usr/local/go/bin:/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin
env -i PATH="$path" HOME=/root GOROOT=/usr/local/go chroot "$root" sh <"$here/warm.sh"

tar -C "$root" -c . | docker import \
	--change "ENV PATH=$path" --change 'ENV LANG=C.UTF-8' --change 'ENV GOTOOLCHAIN=local' \
	--change "LABEL proofloop.recipe=$recipe" --change 'CMD ["bash"]' - "$image" >/dev/null
echo "Made $image." >&2
