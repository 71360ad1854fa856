#!/bin/sh
# Wraps rustc. It compiles tests in a mirror of the tree, made of links and of the instrumented files.
# Cargo names sources relative to the current folder, so it goes on watching the originals.
home=${0%/cargo/*}
{ read -r tree; } <"$home/settings"

root='' test=''
for arg; do
	case $arg in --test) test=yes ;; -*) ;; *.rs) root=${root:-$arg} ;; esac
done
[ -n "$root" ] && [ -n "${PROOFLOOP_NOTES-}" ] || exec "$@"

make_mirror() (
	cp -R "$home/cargo/tree" "$mirror" && cd "$tree" || exit
	LC_ALL=C sha256sum -c "$home/cargo/sums" >"$mirror.sums"
	[ -s "$mirror.sums" ] || exit
	grep -v ': OK$' "$mirror.sums" | while IFS= read -r line; do
		rm -f "$mirror/${line%: *}"
		printf 'rewritten %s\n' "${line%: *}" >>"$PROOFLOOP_NOTES"
	done
	cd "$mirror" && find . -type d | while IFS= read -r dir; do
		set --
		for entry in "$tree/$dir"/* "$tree/$dir"/.[!.]*; do
			[ -e "$entry" ] && [ ! -e "$dir/${entry##*/}" ] && set -- "$@" "$entry"
		done
		[ $# = 0 ] || ln -s "$@" "$dir" || exit
	done
)

case $test:$PWD/ in
"yes:$tree"/*)
	mirror=$home/cargo/$$
	# If this fails the original is compiled, whose errors are the ones to show, if it has any.
	if make_mirror 2>/dev/null && (cd "$mirror${PWD#"$tree"}" && exec "$@" "--remap-path-prefix=$mirror=$tree") 2>"$mirror.err"; then
		cat "$mirror.err" >&2
		exit 0
	fi
	;;
esac

"$@" && exit
status=$?
case $root in /*) ;; *) root=$PWD/$root ;; esac
# A build script may try the compiler on code that is meant to fail.
[ -n "${NUM_JOBS-}" ] && [ -n "${OPT_LEVEL-}" ] || printf 'broken %s\n' "$root" >>"$PROOFLOOP_NOTES"
exit $status
