#!/bin/sh
# Runs a test binary for cargo test. It has libtest log each result to a file, where no test's output
# gets in between, whatever the format of the console.
{ read -r _ && read -r records; } <"${0%/cargo/runner.sh}/settings"
stem=$records/$$
binary=$1
shift

# A cargo that a test starts is left to itself.
unset PROOFLOOP_NOTES CARGO_TARGET_X86_64_UNKNOWN_LINUX_GNU_RUNNER CARGO_TARGET_X86_64_UNKNOWN_LINUX_MUSL_RUNNER \
	CARGO_TARGET_AARCH64_UNKNOWN_LINUX_GNU_RUNNER CARGO_TARGET_AARCH64_UNKNOWN_LINUX_MUSL_RUNNER
[ "${RUSTC_WORKSPACE_WRAPPER-}" = witness-rustc.sh ] && unset RUSTC_WORKSPACE_WRAPPER

for arg; do
	case $arg in --list | --logfile* | -h | --help | -Z*) exec "$binary" "$@" ;; esac
done
# Doctests have no list of sources, and a harness of the project's own knows no --logfile.
{ read -r _ root _ <"$binary.d"; } 2>/dev/null && LC_ALL=C grep -qaF 'Write logs to the specified file' "$binary" || exec "$binary" "$@"

# The first source is the target's root, named from the workspace's folder, which is here or above.
dir=$PWD
while [ -n "$dir" ] && [ ! -f "$dir/$root" ]; do dir=${dir%/*}; done
{
	printf 'root %s\n' "$dir/$root"
	LC_ALL=C grep -aoE 'proofloop-began [^ ]+$' "$binary" | sed 's/^proofloop-began/placed/'
} >>"$stem.libtest"

{
	status=$({ { "$binary" --logfile "$stem.log" "$@" 3>&- 4>&-; echo $? >&3; } | tee "$stem.out" >&4; } 3>&1)
} 4>&1
exit "${status:-1}"
