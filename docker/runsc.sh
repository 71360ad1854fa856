#!/usr/bin/env bash
# Makes sure that the engine has gVisor's runtime. Like engine.sh, it changes the machine only as
# root on Debian, and anywhere else prints the step to take.
set -euo pipefail

registered() { docker info --format '{{range $name, $_ := .Runtimes}}{{println $name}}{{end}}' | grep -x runsc >/dev/null; }

registered && exit 0

if [ -n "${DOCKER_HOST:-}" ] || [ "$(id -u)" != 0 ] || ! grep -qsx 'ID=debian' /etc/os-release || [ ! -e /var/run/docker.pid ]; then
	echo "The engine has no runtime runsc. Register it as docs/sandbox.md says, or test without it: make test RUNTIMES=runc" >&2
	exit 1
fi

echo "The engine has no runtime runsc: registering Debian's in /etc/docker/daemon.json." >&2
if ! command -v runsc >/dev/null; then
	apt-get update -qq
	DEBIAN_FRONTEND=noninteractive apt-get install -qq -y --no-install-recommends runsc >/dev/null
fi
mkdir -p /etc/docker
runsc install -- --network=none --overlay2=none 2>/dev/null
kill -HUP "$(cat /var/run/docker.pid)"
for _ in $(seq 40); do
	registered && exit 0
	sleep 0.25
done
echo "The engine did not take up runsc: restart it." >&2
exit 1
