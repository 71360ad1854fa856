#!/usr/bin/env bash
# Makes proofloop-small:local, a few programs of the default image, and gives it to the engine at $1 too.
# The tests of a fleet need one image on two engines, and the default would take a minute to copy.
set -euo pipefail

image=proofloop-small:local
exec 9>"${TMPDIR:-/tmp}/proofloop-small-$(id -u).lock"
flock 9
if ! docker image inspect $image >/dev/null 2>&1; then
	# shellcheck disable=SC2016
	docker run --rm --network=none proofloop-sandbox:local bash -c '
		programs=$(which -a bash sh cat chmod cp dirname env id ls mkdir mv rm sleep tail touch)
		tar -c --dereference --hard-dereference /etc/passwd /etc/group $programs $(ldd $programs | grep -o "/[^ ]*\.so[^ ]*" | sort -u) --no-recursion /tmp /root 2>/dev/null' |
		docker import - $image >/dev/null
fi
docker save $image | docker --host "$1" load >/dev/null
