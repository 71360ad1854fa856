#!/bin/sh
# Runs a test binary for go test, verbosely, and keeps a copy of what it prints.
{ read -r _ && read -r records; } <"${0%/go/exec.sh}/settings"
shim=$1 verbose=$2 binary=$3
shift 3
stem=$records/$$

# test2json's marks tell the runner's lines from a test's. They pass on only if go asked for them.
unmark() { tr -d '\026'; }
{
	printf 'shim %s\ndir %s\nverbose %s\n' "$shim" "$PWD" "$verbose"
	for arg; do
		shift
		case $arg in
		-test.v=test2json) unmark() { cat; } ;;
		-test.v | -test.v=*) ;;
		*) set -- "$@" "$arg" && printf 'arg %s\n' "$arg" ;;
		esac
	done
} >>"$stem.gotest"

export PROOFLOOP_WITNESS=off PROOFLOOP_NOTES="$stem.gotest"
{
	status=$({ { "$binary" "-test.v=$verbose" "$@" 2>&1 3>&- 4>&-; echo $? >&3; } | tee "$stem.out" | unmark >&4; } 3>&1)
} 4>&1
exit "${status:-1}"
