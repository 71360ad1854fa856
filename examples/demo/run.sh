#!/usr/bin/env bash
# Repairs a copy of the example project, and shows the fix. Further arguments go to `proofloop repair`.
set -euo pipefail

demo=$(cd "$(dirname "$0")" && pwd)
proofloop=$1
shift

repo=$(mktemp -d "${TMPDIR:-/tmp}/proofloop-demo.XXXXXX")
cp -R "$demo/project/." "$repo"
git -C "$repo" init --quiet
git -C "$repo" add .
git -C "$repo" -c user.name=proofloop -c user.email=proofloop@localhost -c commit.gpgSign=false commit --quiet --message "Add fares"

id=demo-${repo##*.}
"$proofloop" repair -f "$demo/proofloop.yaml" --repo "$repo" --id "$id" "$@"
echo
"$proofloop" diff "$id"
echo
echo "The project and its new branch are in $repo."
