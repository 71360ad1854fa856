#!/bin/sh
# Runs inside the image while it is made. It proves that each tool starts, and compiles the part
# of Go's standard library that every test links, which would otherwise slow each first run.
set -eu
git --version >/dev/null
node --version >/dev/null
python3 -m pytest --version >/dev/null
python3 -m pip --version >/dev/null
# A sandbox is thrown away, so `pip install` may change the system's Python.
rm -f /usr/lib/python3*/EXTERNALLY-MANAGED

dir=$(mktemp -d)
cd "$dir"
go mod init warm 2>/dev/null
printf 'package warm\n\nimport "testing"\n\nfunc TestWarm(*testing.T) {}\n' >warm_test.go
go test . >/dev/null
rm -rf "$dir"
