#!/usr/bin/env bash
# Installs, from conda-forge, what the tests of a fleet run: a Temporal server, an S3 server and Compose.
# It prints the folder, which has bin/temporal, bin/weed and bin/docker-compose.
set -euo pipefail

temporal=1.7.0
seaweedfs=4.18
compose=5.5.1
prefix=${XDG_CACHE_HOME:-$HOME/.cache}/proofloop-tools/temporal-$temporal-seaweedfs-$seaweedfs-compose-$compose

if [ ! -e "$prefix/installed" ]; then
	if ! command -v micromamba >/dev/null; then
		echo "Installing Temporal's server and SeaweedFS needs micromamba: https://mamba.readthedocs.io" >&2
		exit 1
	fi
	echo "Installing Temporal's CLI $temporal, SeaweedFS $seaweedfs and Compose $compose in $prefix." >&2
	rm -rf "$prefix" # what an interrupted installation left
	micromamba create --quiet --yes --prefix "$prefix" --override-channels --channel conda-forge \
		"temporalio-cli=$temporal" "seaweedfs=$seaweedfs" "docker-compose=$compose" >&2
	touch "$prefix/installed"
fi
echo "$prefix"
