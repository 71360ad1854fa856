package assess

import (
	"path"
	"slices"
	"strings"
)

func isLock(name string) bool {
	return slices.Contains([]string{"package-lock.json", "npm-shrinkwrap.json", "pnpm-lock.yaml", "yarn.lock"}, path.Base(name))
}

// peersIn gives the packages that, by a lock file of npm, pnpm or Yarn, others expect their user to install.
func peersIn(lock string) (peers []string) {
	outer := -1 // the indent of the list that is open
	for line := range strings.Lines(lock) {
		entry := strings.TrimLeft(line, " \t")
		key, _, _ := strings.Cut(entry, ":")
		key = strings.Trim(key, `"'`)
		switch indent := len(line) - len(entry); {
		case outer >= 0 && indent > outer:
			peers = append(peers, key)
		case strings.HasPrefix(key, "peerDependencies"):
			outer = indent
		default:
			outer = -1
		}
	}
	return peers
}

var settingsTypes = strings.Fields(`.yml .yaml .toml .ini .cfg .conf .json .jsonc .mk .sh .bash .service .dockerfile .css .scss .sass .less .html .ejs .pug .mdx .ipynb`)

// isSettings reports whether a file is of a kind that may run or load a package without an import.
func isSettings(name string) bool {
	base := strings.ToLower(path.Base(name))
	if isManifest(name) || strings.Contains(base, "lock") || base == ".pre-commit-config.yaml" || strings.HasPrefix(base, "dependabot") || strings.Contains(base, "renovate") {
		return false // these list packages, whether or not they are used
	}
	return slices.Contains(settingsTypes, path.Ext(base)) || strings.HasPrefix(base, "dockerfile") || strings.HasPrefix(base, ".") && strings.HasSuffix(base, "rc") ||
		base == "makefile" || base == "procfile" || base == "justfile"
}

// mentions reports whether a name stands in a text as a whole, and not as a part of another.
func mentions(text, name string) bool {
	const ofNames = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-"
	for from := 0; name != ""; {
		at := strings.Index(text[from:], name)
		if at < 0 {
			break
		}
		at += from
		from = at + len(name)
		if !strings.ContainsAny(text[max(at-1, 0):at]+text[from:min(from+1, len(text))], ofNames) {
			return true
		}
	}
	return false
}
