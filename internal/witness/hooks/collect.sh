# shellcheck shell=sh
# Prints each line of the records as FILE:LINE, and removes the hooks. The arguments after the first
# two are files that were planted elsewhere. It fails if the records are gone.
home=$1 records=$2
shift 2
export PATH="$PATH:/usr/bin:/bin" LC_ALL=C

# show PATTERN FILE... leaves out whatever is not a plain file, since a FIFO would block.
show() {
	pattern=$1
	shift
	for file; do
		shift
		if [ -f "$file" ] && [ ! -L "$file" ]; then set -- "$@" "$file"; fi
	done
	[ $# = 0 ] || grep -aHE -e "$pattern" -- "$@"
}

status=1
if cd "$records"; then
	status=0
	show '' events *.go *.gotest *.cargo *.libtest *.log
	# Tests may print a great deal, of which only the runner's own lines matter.
	show '(=== RUN |--- (PASS|FAIL|SKIP): |(PASS|FAIL)$|^running [0-9]+ test|test result: )' *.out
fi 2>/dev/null

cd /
rm -rf "$home" "$@" 2>/dev/null || { chmod -R u+rwx "$home" && rm -rf "$home" "$@"; } 2>/dev/null
exit $status
