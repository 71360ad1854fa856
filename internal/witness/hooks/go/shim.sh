#!/bin/sh
# Stands in for go. To go test alone it adds an overlay, in which each test has a witness, and a
# wrapper that keeps the report of each test binary.
home=${0%/bin/go}
go=$(PATH=${PATH#*"$home/bin:"} && command -v go) || exit 127

case $1 in
test) verb=1 ;;
-C=* | --C=*) [ "$2" = test ] && verb=2 ;;
-C | --C) [ "$3" = test ] && verb=3 ;;
*) false ;;
esac && [ "${PROOFLOOP_WITNESS-}" = on ] || exec "$go" "$@"

# Flags of ours go after those that must come first.
dir=.
case $verb:$1:${2-} in
1:*:-C | 1:*:--C) verb=3 dir=${3-} ;;
1:*:-C=* | 1:*:--C=*) verb=2 dir=${2#*=} ;;
2:*) dir=${1#*=} ;;
3:*) dir=$2 ;;
esac

{ read -r version && read -r os && read -r arch && read -r flags; } <<END
$(cd "$dir" 2>/dev/null && "$go" env GOVERSION GOOS GOARCH GOFLAGS 2>/dev/null)
END
[ "$os" = linux ] && ! command -v "go_${os}_${arch}_exec" >/dev/null || exec "$go" "$@"
case $version in
'') exec "$go" "$@" ;; # older than overlays
go1.1[6-9]*) verbose=true ;;
*) verbose=test2json ;;
esac

count=-count=1 overlay=yes
for arg in $flags "$@"; do
	case $arg in --*) arg=${arg#-} ;; esac
	case ${arg%%=*} in
	-args) break ;;
	-c | -n | -h | -help | -exec | -fuzz | -list) exec "$go" "$@" ;;
	-count) count= ;;
	-overlay) overlay= ;;
	esac
done

{ read -r tree && read -r records; } <"$home/settings" && true >>"$records/$$.go" || exec "$go" "$@"
notes=$records/$$.go
echo "dir $(cd "$dir" && pwd)" >>"$notes"

if [ -n "$overlay" ]; then
	overlay=$home/go/$$.json
	(cd "$tree" && LC_ALL=C sha256sum -c "$home/go/sums" 2>/dev/null) | {
		comma=
		printf '{"Replace": {'
		while IFS= read -r line; do
			file=${line%: *}
			if [ "$line" = "$file: OK" ]; then
				printf '%s"%s": "%s"' "$comma" "$tree/$file" "$home/go/tree/$file"
				comma=,
				printf 'overlaid %s\n' "$file" >&3
			elif [ -e "$tree/$file" ]; then
				printf 'rewritten %s\n' "$file" >&3
			fi
		done
		printf '}}'
	} >"$overlay" 3>>"$notes"
fi

at=0
for arg; do
	[ $at = 0 ] && set --
	set -- "$@" "$arg"
	at=$((at + 1))
	[ $at = $verb ] && set -- "$@" $count ${overlay:+"-overlay=$overlay"} "-exec=$home/go/exec.sh $$ $verbose"
done
"$go" "$@" && exit
status=$?

# go names a package that does not compile by its import path, which these turn into a folder.
echo failed >>"$notes"
(cd "$dir" && "$go" list -m -f 'module {{.Path}} {{.Dir}}') >>"$notes" 2>/dev/null
exit $status
