#!/usr/bin/env bash
# Runs verify or repair with the action's inputs, gives the runner its outputs and the summary, and
# exits as proofloop did.
set -euo pipefail

here=$(dirname "$0")
# shellcheck source=action/fail.sh
. "$here/fail.sh"

option() { [ -z "$2" ] || args+=("$1=$2"); }

choose_arguments() {
	local base check
	case $INPUT_COMMAND in
	verify) [ -z "${INPUT_AGENT:-}${INPUT_GOAL:-}${INPUT_DELIVER:-}" ] || bad_input "The inputs agent, goal and deliver need command: repair." ;;
	repair) ;;
	*) bad_input "The input command must be verify or repair, and is '$INPUT_COMMAND'." ;;
	esac
	base=$("$here/base.sh")

	args=("$INPUT_COMMAND" --json "--id=$id" "--sarif=$out/proofloop.sarif" "--markdown=$out/summary.md")
	option --file "${INPUT_CONTRACT:-}"
	option --image "${INPUT_IMAGE:-}"
	option --model "${INPUT_MODEL:-}"
	option --budget "${INPUT_BUDGET:-}"
	while read -r check; do option --check "$check"; done <<<"${INPUT_CHECK:-}"
	if [ "$INPUT_COMMAND" = verify ]; then
		args+=("--base=$base" --head=HEAD) # the commit, without what earlier steps have left beside it
	else
		option --agent "${INPUT_AGENT:-}"
		option --goal "${INPUT_GOAL:-}"
		option --deliver "${INPUT_DELIVER:-}"
		option --ok-if-passing "${INPUT_OK_IF_PASSING:-}"
	fi
}

run_proofloop() {
	# The log quotes agents and tests, whose words the runner must not take for its own commands.
	local resume
	resume=$(random 16)
	echo "::stop-commands::$resume"
	(proofloop "${args[@]}" 2>&1 >"$out/result.json" | tee "$out/log") &
	# The runner signals this process alone. Left to be killed, the run would leave its agent at work in a sandbox.
	trap 'proofloop cancel "$id" || true' INT TERM
	wait $! || status=$?
	if [ "$status" -gt 128 ]; then # the signal ended the wait, and not the run
		status=0
		wait $! || status=$?
	fi
	echo "::$resume::"
}

write_outputs() {
	jq --raw-output '{
		verdict, outcome, "run-id": .run_id, receipt,
		branch: (.delivered.branch // .branch), "pull-request": .delivered.pull_request
	} | to_entries[] | select(.value) | "\(.key)=\(.value | gsub("[\r\n]"; " "))"' "$out/result.json"
	[ ! -s "$out/result.json" ] || echo "result=$out/result.json"
	[ ! -s "$out/proofloop.sarif" ] || echo "sarif=$out/proofloop.sarif"
}

# last_words are proofloop's error, or the end of its log if it was killed before it gave one.
last_words() { grep -m 1 -A 30 '^proofloop: ' "$out/log" || tail -n 30 "$out/log"; }

random() { od -An -N"$1" -tx1 /dev/urandom | tr -d ' \n'; }

command -v jq >/dev/null || could_not_run "The action needs jq on the runner."
# The jobs of a matrix share a run's number, and may share a machine.
id=gh-$GITHUB_RUN_ID-$(random 3)
out=$(mktemp -d "$RUNNER_TEMP/proofloop.XXXXXX")
status=0

choose_arguments
run_proofloop
write_outputs >>"$GITHUB_OUTPUT"
[ ! -s "$out/summary.md" ] || cat "$out/summary.md" >>"$GITHUB_STEP_SUMMARY"
case $status in
0) ;;
1) echo "::error title=proofloop::$(jq --raw-output '.verdict // .outcome' "$out/result.json"): see the job's summary." ;;
*) fail "$status" "$(last_words)" ;;
esac
exit "$status"
