#!/usr/bin/env bash
# Makes sure that a Docker engine answers. It installs and starts one only as root on Debian;
# anywhere else the machine is somebody's own, so it prints the step to take.
set -euo pipefail

answers() { docker version >/dev/null 2>&1; }

give_up() {
	echo "No Docker engine answers. $1" >&2
	exit 1
}

answers && exit 0

context=$(docker context show 2>/dev/null || echo default)
if [ -n "${DOCKER_HOST:-}" ]; then
	give_up "Start the engine at DOCKER_HOST=$DOCKER_HOST, or unset DOCKER_HOST."
elif [ "$context" != default ]; then
	give_up "Start the engine of the Docker context '$context', or run: docker context use default"
elif [ "$(id -u)" != 0 ] || ! grep -qsx 'ID=debian' /etc/os-release; then
	if ! command -v docker >/dev/null; then
		give_up "Install Docker: https://docs.docker.com/get-docker/"
	elif [ "$(uname)" = Darwin ]; then
		give_up "Start it: open -a Docker"
	elif [ -S /var/run/docker.sock ] && [ ! -w /var/run/docker.sock ]; then
		give_up "Let this user reach it, then log in again: sudo usermod -aG docker $(id -un)"
	fi
	give_up "Start it: sudo systemctl start docker"
fi

PATH=$PATH:/usr/sbin:/sbin
if ! command -v dockerd >/dev/null; then
	echo "No Docker engine answers: installing Debian's docker.io." >&2
	apt-get update -qq
	DEBIAN_FRONTEND=noninteractive apt-get install -qq -y --no-install-recommends docker.io >/dev/null
	answers && exit 0
fi

log=/var/log/proofloop-dockerd.log
echo "No Docker engine answers: starting dockerd (log: $log)." >&2
# Sandboxes have no network, so the engine needs no bridge and no firewall rule.
setsid dockerd --bridge=none --iptables=false --ip-forward=false --ip-masq=false >"$log" 2>&1 </dev/null &
for _ in $(seq 120); do
	answers && exit 0
	sleep 0.5
done
tail -n 20 "$log" >&2
give_up "dockerd did not come up; the end of its log is above."
