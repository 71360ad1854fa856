#!/bin/sh
# Stands in for cargo. To cargo test alone it adds a wrapper for the compiler, which gives each test a
# witness, and one for the test binaries, which keeps their reports.
home=${0%/bin/cargo}
cargo=$(PATH=${PATH#*"$home/bin:"} && command -v cargo) || exit 127

verb=
for arg; do
	case $arg in [+-]*) ;; *) verb=$arg && break ;; esac
done
case ${PROOFLOOP_WITNESS-}:$verb in on:test | on:t) ;; *) exec "$cargo" "$@" ;; esac

# A project's own runner, such as valgrind or an emulator, is not displaced.
has_runner() {
	env | grep -q '^CARGO_TARGET_.*_LINUX_.*_RUNNER=' && return
	dir=$PWD/
	set -- "${CARGO_HOME:-$HOME/.cargo}"/config*
	while [ -n "$dir" ]; do
		dir=${dir%/*}
		set -- "$@" "$dir"/.cargo/config*
	done
	awk '/^\[/ { here = /linux|unix|cfg\((all\(\))?\)/ } here && /^[ \t]*runner[ \t]*=/ { found = 1 } END { exit !found }' <<END
$(cat "$@" 2>/dev/null)
END
}
has_runner && exec "$cargo" "$@"

{ read -r _ && read -r records; } <"$home/settings" && echo started >>"$records/$$.cargo" || exec "$cargo" "$@"
export PROOFLOOP_NOTES="$records/$$.cargo"
for target in X86_64 AARCH64; do
	export "CARGO_TARGET_${target}_UNKNOWN_LINUX_GNU_RUNNER=$home/cargo/runner.sh" "CARGO_TARGET_${target}_UNKNOWN_LINUX_MUSL_RUNNER=$home/cargo/runner.sh"
done
# Cargo keeps what it builds apart for each wrapper's name. With a bare name that is the same in every
# run, our builds are reused, and never mixed with plain ones.
export PATH="$PATH:$home/cargo" RUSTC_WORKSPACE_WRAPPER="${RUSTC_WORKSPACE_WRAPPER:-witness-rustc.sh}"

PROOFLOOP_WITNESS=off "$cargo" "$@" && exit
status=$?
case " $* " in *" --no-fail-fast "*) ;; *) echo stopped >>"$PROOFLOOP_NOTES" ;; esac
exit $status
