#!/usr/bin/env bash
# Prints the commit whose rules apply: the one at which the checkout left its base. It fetches the
# history that this takes, and refuses a change that would bring its own rules.
set -euo pipefail

# shellcheck source=action/fail.sh
. "$(dirname "$0")/fail.sh"

event() { jq --raw-output "$1 // empty" "$GITHUB_EVENT_PATH"; }

# base_of_event names what a change would be merged into. On the default branch it has been merged already.
base_of_event() {
	local main queued before
	main=$(event .repository.default_branch)
	queued=$(event .merge_group.base_sha)
	before=$(event .before)
	if [ -n "${GITHUB_BASE_REF:-}" ]; then
		echo "refs/heads/$GITHUB_BASE_REF"
	elif [ -n "$queued" ]; then
		echo "$queued"
	elif [ "$INPUT_COMMAND" = verify ] && [ "${GITHUB_REF:-}" = "refs/heads/$main" ] && [[ $before == *[!0]* ]]; then
		echo "$before"
	elif [ -n "$main" ]; then
		echo "refs/heads/$main"
	else
		echo HEAD # a scheduled run, which is on the default branch
	fi
}

fetch() { GIT_TERMINAL_PROMPT=0 git fetch --quiet --no-tags --no-recurse-submodules "$@" >&2; }

commit() { git rev-parse --quiet --verify --end-of-options "$1^{commit}"; }

# resolve asks origin about a branch first, since a runner that is used again has old copies of it.
resolve() {
	if [[ $1 =~ ^HEAD([~^]|$)|^[0-9a-f]{40}$ ]] && commit "$1"; then
		return
	elif fetch -- origin "${1#origin/}"; then
		commit FETCH_HEAD
	else
		commit "refs/remotes/origin/${1#refs/heads/}" || commit "$1"
	fi
}

# For a contract that the change edits, verify reads the base's. One that the base lacks, it would take on trust.
refuse_new_contract() {
	local listed
	if [ -n "${INPUT_CONTRACT:-}" ] && listed=$(git ls-tree "$1" -- "$INPUT_CONTRACT" 2>/dev/null) && [ -z "$listed" ]; then
		bad_input "$INPUT_CONTRACT is not in the base, and a change cannot bring its own rules. Merge it first, or keep it outside the checkout."
	fi
}

# content names what a file of a commit holds, at the end of any links.
content() { git cat-file --batch-check='%(objectname)' --follow-symlinks <<<"$1" | tail -n 1; }

# Repair reads the checkout's contract, so that must be the base's too.
refuse_edited_contract() {
	local contracts=${INPUT_CONTRACT:-:(top,glob)**/proofloop.yaml} edited path
	edited=$(git diff --name-only "$1" HEAD -- "$contracts" 2>/dev/null) || true # it is outside the checkout
	while IFS= read -r -d '' path; do
		[ "$(content "$1:$path")" = "$(content "HEAD:$path")" ] || edited=$path
	done < <(git ls-files -z --full-name -- "$contracts" 2>/dev/null)
	[ -z "$edited" ] || bad_input "This branch edits $edited, and a change cannot bring its own rules. Merge that first, or trust the branch with base: HEAD."
}

commit HEAD >/dev/null || bad_input "There is no checkout here. Add actions/checkout before this step."
base=${INPUT_BASE:-$(base_of_event)}
# A refspec with a colon would have the fetch write to a branch.
[[ $base != *:* ]] || bad_input "The input base must name a branch or a commit, and is '$base'."

if [ "$(git rev-parse --is-shallow-repository)" = true ] && [ "$(resolve "$base" 2>/dev/null)" != "$(commit HEAD)" ]; then
	fetch --unshallow origin HEAD || could_not_run "The checkout is shallow, and its history could not be fetched. Give actions/checkout fetch-depth: 0."
fi
tip=$(resolve "$base") || bad_input "The base '$base' is neither in the checkout nor at its origin."
fork=$(git merge-base "$tip" HEAD) || bad_input "The checkout and its base '$base' have no commit in common."

refuse_new_contract "$fork"
[ "$INPUT_COMMAND" = verify ] || refuse_edited_contract "$fork"
echo "$fork"
