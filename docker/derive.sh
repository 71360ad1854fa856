# shellcheck shell=bash
# For scripts that make an image by adding to the default sandbox. They source it.

# derive IMAGE FROM INPUT COMMAND... runs a command, with INPUT on its stdin, and keeps what it leaves as IMAGE.
derive() {
	local image=$1 from=$2 input=$3 base=proofloop-sandbox:local recipe made_from
	shift 3
	"$(dirname "${BASH_SOURCE[0]}")/image.sh"

	# An image that was made from another recipe, or on another base, is made again.
	recipe=$({ cat "$0" "${BASH_SOURCE[0]}" && docker image inspect --format '{{.Id}}' "$base"; } | cksum | cut -d ' ' -f 1)
	made_from=$(docker image inspect --format '{{index .Config.Labels "proofloop.recipe"}}' "$image" 2>/dev/null) || true
	[ "$made_from" = "$recipe" ] && return

	echo "Making $image from $from." >&2
	container=${image%%:*}-image-$$
	log=$(mktemp)
	trap 'docker rm --force "$container" >/dev/null 2>&1; rm -f "$log"' EXIT

	# The host's network, because an engine that engine.sh started has no bridge.
	if ! docker run --interactive --name "$container" --network host "$base" "$@" <<<"$input" >"$log" 2>&1; then
		tail -n 20 "$log" >&2
		exit 1
	fi
	docker commit --change "LABEL proofloop.recipe=$recipe" --change 'CMD ["bash"]' "$container" "$image" >/dev/null
	echo "Made $image." >&2
}
