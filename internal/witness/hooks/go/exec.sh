#!/bin/sh
# Runs a test binary for go test, verbosely, and keeps a copy of what it prints.
{ read -r _ && read -r records; } <"${0%/go/exec.sh}/settings"
shim=$1 verbose=$2 binary=$3
shift 3
stem=$records/$$

# test2json's marks tell the runner's lines from a test's. What go did not ask for is not passed on.
relay() { LC_ALL=C grep -avE "^$(printf '\026')(=== |--- (PASS|SKIP): )" | tr -d '\026'; }
{
	printf 'shim %s\ndir %s\nverbose %s\n' "$shim" "$PWD" "$verbose"
	for arg; do
		shift
		case $arg in
		-test.v=test2json) relay() { cat; } ;;
		-test.v=false) ;;
		-test.v | -test.v=*) relay() { tr -d '\026'; } ;;
		*) set -- "$@" "$arg" && printf 'arg %s\n' "$arg" ;;
		esac
	done
} >>"$stem.gotest"

export PROOFLOOP_WITNESS=off PROOFLOOP_NOTES="$stem.gotest"
{
	status=$({ { "$binary" "-test.v=$verbose" "$@" 2>&1 3>&- 4>&-; echo $? >&3; } | tee "$stem.out" | relay >&4; } 3>&1)
} 4>&1
exit "${status:-1}"
