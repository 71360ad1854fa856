package tree

import (
	"path"
	"regexp"
	"strings"
	"unicode"
)

// MaxKeyBytes is the size above which a file is not searched for a private key.
const MaxKeyBytes = 1 << 20

var (
	secretName = regexp.MustCompile(`(?i)(^|/)\.env[^/]*(/|$)` +
		`|(^|/)(id_(rsa|dsa|ecdsa|ed25519)(_sk)?|\.netrc|\.npmrc|\.pypirc|\.git-credentials|\.pgpass|\.aws/credentials)$` +
		`|\.(env|key|p8|p12|pfx|ppk|jks|keystore)$`)
	// The armour alone is not enough: code that parses keys has it too.
	privateKey = regexp.MustCompile(`-----BEGIN [A-Z0-9 ]*PRIVATE KEY( BLOCK)?-----(\s|\\[rn])+([A-Za-z0-9+/]|Proc-Type:)`)
)

// HasSecretName reports whether files with this path usually hold a secret.
func HasSecretName(name string) bool { return secretName.MatchString(name) }

// IsSecret reports whether a file looks like a secret, by its name or by the key in it.
func (f File) IsSecret() bool {
	return HasSecretName(f.Path) || len(f.Content) <= MaxKeyBytes && privateKey.Match(f.Content)
}

// SafePath reports whether a path stays in its tree and out of .git, on any file system.
func SafePath(name string) bool {
	for part := range strings.SplitSeq(strings.ReplaceAll(name, `\`, "/"), "/") {
		// Some file systems fold case, skip invisible characters, or drop what trails a name.
		folded, _, _ := strings.Cut(strings.ToLower(strings.Map(dropInvisible, part)), ":")
		if folded = strings.TrimRight(folded, ". "); folded == ".git" || folded == "git~1" {
			return false
		}
	}
	return name != "." && name == path.Clean(name) && !path.IsAbs(name) && !strings.HasPrefix(name+"/", "../")
}

func dropInvisible(r rune) rune {
	if unicode.Is(unicode.Cf, r) {
		return -1
	}
	return r
}

// Admit sorts an agent's files into those that may become a candidate and those that may not. It
// says why for each, except where the reason would tell of something withheld.
func (m Manifest) Admit(files Files) (admitted Files, refused map[string]string) {
	reserved := map[string]bool{} // what is withheld or a submodule, and the folders above it
	for name, entry := range m {
		for ; !entry.InSandbox() && name != "."; name = path.Dir(name) {
			reserved[name] = true
		}
	}
	refused = map[string]string{}
	for _, file := range files {
		_, inBase := m[file.Path]
		switch above := m.reservedAbove(file.Path); {
		case m.Holds(file), file.Mode == Submodule:
		case !SafePath(file.Path), file.Mode == Link && strings.EqualFold(path.Base(file.Path), ".gitmodules"):
			refused[file.Path] = "git does not allow it"
		case above.Mode == Submodule:
			refused[file.Path] = "it is in a submodule"
		case above.Role == Withheld, reserved[file.Path]:
		case !inBase && file.IsSecret():
			refused[file.Path] = "it looks like a secret"
		default:
			admitted = append(admitted, file)
		}
	}
	return admitted, refused
}

// reservedAbove finds the submodule or withheld file that name would have to be inside.
func (m Manifest) reservedAbove(name string) Entry {
	for dir := path.Dir(name); dir != "." && dir != "/"; dir = path.Dir(dir) {
		if entry, ok := m[dir]; ok && !entry.InSandbox() {
			return entry
		}
	}
	return Entry{}
}
