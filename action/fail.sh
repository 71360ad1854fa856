# shellcheck shell=bash
# How the action's scripts end when they cannot finish. The codes are proofloop's own.

bad_input() { fail 2 "$1"; }
could_not_run() { fail 3 "$1"; }

# fail CODE MESSAGE tells the log and the job's summary.
fail() {
	local escaped=${2//'%'/%25}
	escaped=${escaped//$'\r'/%0D}
	echo "::error title=proofloop::${escaped//$'\n'/%0A}" >&2
	# Indented, the message is shown as it is, and never as Markdown.
	printf '## proofloop could not finish\n\n%s\n\n' "$(tr '\r' '\n' <<<"$2" | sed 's/^/    /')" >>"$GITHUB_STEP_SUMMARY"
	exit "$1"
}
