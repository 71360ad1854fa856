#!/usr/bin/env bash
# Installs what `make bench` measures proofloop against: Harbor from PyPI, and the Compose plugin that
# it needs from conda-forge. It prints the folder, which has bin/harbor and bin/docker-compose.
set -euo pipefail

harbor=0.26.0
compose=2.40.1
prefix=${XDG_CACHE_HOME:-$HOME/.cache}/proofloop-tools/harbor-$harbor-compose-$compose

if [ ! -e "$prefix/installed" ]; then
	if ! command -v micromamba >/dev/null; then
		echo "Installing Harbor needs micromamba: https://mamba.readthedocs.io" >&2
		exit 1
	fi
	echo "Installing Harbor $harbor and Compose $compose in $prefix (about two minutes)." >&2
	rm -rf "$prefix" # what an interrupted installation left
	micromamba create --quiet --yes --prefix "$prefix" --override-channels --channel conda-forge \
		python=3.12 pip "docker-compose=$compose" >&2
	"$prefix/bin/python" -m pip install --quiet --root-user-action=ignore "harbor==$harbor" >&2
	touch "$prefix/installed"
fi
echo "$prefix"
