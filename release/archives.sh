#!/usr/bin/env bash
# Usage: archives.sh FOLDER 'OS/ARCH...' BUILD_COMMAND...
# Fills FOLDER with an archive for each platform, and SHA256SUMS. The names have no version, so that
# the address of the latest release never changes; action/install.sh relies on them.
set -euo pipefail

out=$1
read -ra platforms <<<"${2//,/ }"
shift 2

for platform in "${platforms[@]:-}"; do
	if [[ ! $platform =~ ^(linux|darwin)/(amd64|arm64)$ ]]; then
		echo "There is no platform '$platform'. PLATFORMS takes linux/amd64, linux/arm64, darwin/amd64 and darwin/arm64." >&2
		exit 2
	fi
done

# An archive of an earlier build must not be published under this one's checksums.
mkdir -p "$out"
rm -f "$out"/proofloop-*.tar.gz "$out/SHA256SUMS"

stage=$(mktemp -d)
trap 'rm -rf "$stage"' EXIT

# Root's tar restores owners, and the builder's uid may be anyone's on the machine that unpacks.
owners=(--uid 0 --gid 0 --no-xattrs)
[[ $(tar --version) != *GNU* ]] || owners=(--owner=0 --group=0)

for platform in "${platforms[@]}"; do
	name=proofloop-${platform/\//-}
	echo "Building $name. A platform's first build takes many minutes." >&2
	mkdir -p "$stage/$name/docker"
	GOOS=${platform%/*} GOARCH=${platform#*/} "$@" -o "$stage/$name/proofloop" .
	cp -R README.md docs "$stage/$name"
	# The default image and the browser's are in no registry, so their recipes travel with the binary.
	cp docker/{Dockerfile,image.sh,warm.sh,browser.sh,derive.sh} "$stage/$name/docker"
	chmod -R u=rwX,go=rX "$stage/$name"
	COPYFILE_DISABLE=1 tar -C "$stage" --numeric-owner "${owners[@]}" -czf "$out/$name.tar.gz" "$name"
	rm -r "${stage:?}/$name"
done

cd "$out"
if command -v sha256sum >/dev/null; then
	sha256sum proofloop-*.tar.gz
else
	shasum -a 256 proofloop-*.tar.gz
fi | tee SHA256SUMS
