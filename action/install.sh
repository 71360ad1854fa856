#!/usr/bin/env bash
# Puts proofloop on the PATH of the job's later steps.
set -euo pipefail

source=$(cd "$(dirname "$0")/.." && pwd)
# shellcheck source=action/fail.sh
. "$source/action/fail.sh"

release_tag='^v[0-9]+\.[0-9]+\.[0-9]+(-[0-9A-Za-z.-]+)?$'

platform() {
	case $(uname -sm) in
	'Linux x86_64') echo linux-amd64 ;;
	'Linux aarch64') echo linux-arm64 ;;
	'Darwin x86_64') echo darwin-amd64 ;;
	'Darwin arm64') echo darwin-arm64 ;;
	*) could_not_run "There is no release for $(uname -sm)." ;;
	esac
}

get() { curl --fail --silent --show-error --location --retry 3 --output "$bin/$2" --url "$1/$2" || could_not_run "$1/$2 could not be downloaded."; }

sha256() { if command -v sha256sum >/dev/null; then sha256sum; else shasum -a 256; fi | cut -d ' ' -f 1; }

download() {
	local from=$1 name archive wanted=${INPUT_SHA256:-} got
	name=proofloop-$(platform)
	archive=$name.tar.gz
	get "$from" "$archive"
	if [ -z "$wanted" ]; then
		get "$from" SHA256SUMS
		wanted=$(awk -v archive="$archive" '$2 == archive { print $1 }' "$bin/SHA256SUMS")
	fi
	got=$(sha256 <"$bin/$archive")
	[ "$got" = "$(tr A-F a-f <<<"$wanted")" ] || could_not_run "The checksum of $from/$archive is $got, and should be ${wanted:-listed in SHA256SUMS}."
	tar -C "$bin" --strip-components=1 -xzf "$bin/$archive" "$name/proofloop"
}

build() {
	command -v go >/dev/null || could_not_run "Building proofloop needs Go. Add actions/setup-go before this step, or name a release with the input version."
	echo "Building proofloop from the action's source, which takes many minutes. A release, named with the input version, needs only a download."
	# The job's Go may be older than go.mod asks, and its settings are for another project.
	GOTOOLCHAIN=auto GOWORK=off GOFLAGS=-buildvcs=false GOOS='' GOARCH='' make -C "$source" --no-print-directory install BINDIR="$bin" DESTDIR='' ||
		could_not_run "proofloop could not be built."
}

version=${INPUT_VERSION:-}
if [ -z "$version" ]; then
	if [ -z "${INPUT_SHA256:-}" ] && command -v proofloop >/dev/null; then
		exec proofloop --version
	elif [[ ${ACTION_REF:-} =~ $release_tag ]]; then
		version=$ACTION_REF
	else
		version=source
	fi
fi

bin=$(mktemp -d "$RUNNER_TEMP/proofloop-bin.XXXXXX")
PATH=$bin:$PATH
if [[ $version =~ $release_tag ]]; then
	download "$INPUT_RELEASES/download/$version"
elif [ "$version" = latest ]; then
	download "$INPUT_RELEASES/latest/download"
elif [ "$version" != source ]; then
	bad_input "The input version must be a tag such as v1.2.0, latest or source, and is '$version'."
elif [ -n "${INPUT_SHA256:-}" ]; then
	bad_input "The input sha256 is for a release's archive. Name the release with the input version."
else
	build
fi
"$bin/proofloop" --version
echo "$bin" >>"$GITHUB_PATH"
