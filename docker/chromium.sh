#!/usr/bin/env bash
# Makes sure that there is a Chromium for the tests of the HTML reports. Like engine.sh, it installs
# one only as root on Debian, and anywhere else prints the step to take.
set -euo pipefail

# The tests look for the same names, in internal/report/board/browser_test.go.
for browser in chromium chromium-browser google-chrome \
	"/Applications/Chromium.app/Contents/MacOS/Chromium" "/Applications/Google Chrome.app/Contents/MacOS/Google Chrome"; do
	command -v "$browser" >/dev/null && exit 0
done

if [ "$(id -u)" != 0 ] || ! grep -qsx 'ID=debian' /etc/os-release; then
	step="Put chromium or google-chrome on PATH. On Debian: sudo apt-get install chromium"
	[ "$(uname)" != Darwin ] || step="Install one: brew install --cask google-chrome"
	echo "There is no Chromium to test the HTML report in. $step" >&2
	exit 1
fi

echo "There is no Chromium to test the HTML report in: installing Debian's." >&2
apt-get update -qq
# Without a font, text has no size, and no test of the layout means anything.
DEBIAN_FRONTEND=noninteractive apt-get install -qq -y --no-install-recommends chromium fonts-dejavu-core >/dev/null
