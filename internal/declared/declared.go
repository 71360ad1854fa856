// Package declared reads the files in which a project declares its dependencies, and takes the new
// declarations out of a change.
//
// Set-up has a network and secrets, and a manifest can hold code: an install script, a build backend,
// all of setup.py. So set-up is never given a candidate's manifest. It gets the base's, with the
// candidate's list of packages written into it.
package declared

import (
	"bytes"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/proofloop/proofloop/internal/tree"
)

// Change is what has changed in one file.
type Change struct {
	// File is what set-up may be given. It is the base's if no declaration is new.
	File tree.File
	New  bool

	Packages []string // added, removed, or asked for in another version
	// Foreign are the packages that are now to come from a folder, a URL or under another name. File
	// does not follow the candidate in these.
	Foreign []string
	// Lacking are those of Foreign that checks will do without. A compiler finds one in a folder by itself.
	Lacking []string
	// Unseen means that something else has changed that an installation would act on.
	Unseen bool

	remote bool // one of Foreign is not in a folder
}

// format is one kind of file. Its merge writes the content of Change.File.
type format struct {
	name  *regexp.Regexp
	merge func(c *Change, before, after []byte) ([]byte, error)
}

var formats = []format{
	{named(`package\.json`), packageJSON.merge},
	{named(`pyproject\.toml`), pyproject.merge},
	{named(`Pipfile`), pipfile.merge},
	{named(`Cargo\.toml`), cargo.merge},
	{named(`go\.mod`), mergeGoMod},
	{named(`setup\.py`), mergeSetupPy},
	{named(`setup\.cfg`), mergeSetupCfg},
	{named(`pom\.xml`), mergePOM},
	{named(`[^/]*(requirements|constraints)[^/]*(/[^/]*)?\.(txt|in)`), mergeRequirements},
	{named(`go\.sum|go\.work\.sum|(package-lock|npm-shrinkwrap)\.json|pnpm-lock\.yaml|pylock[^/]*\.toml|(yarn|bun|uv|poetry|pdm|Pipfile|Cargo)\.lock`), mergeLock},
}

func named(pattern string) *regexp.Regexp { return regexp.MustCompile(`(^|/)(` + pattern + `)$`) }

// Reads reports whether a file is one that Compare understands.
func Reads(name string) bool {
	return slices.ContainsFunc(formats, func(f format) bool { return f.name.MatchString(name) })
}

// Compare compares two versions of a file that Reads takes.
func Compare(before, after tree.File) Change {
	c := Change{File: before}
	if after.Mode == tree.Removed || after.Mode == tree.Link || before.Mode == tree.Link {
		c.Unseen = true
		return c
	}
	at := slices.IndexFunc(formats, func(f format) bool { return f.name.MatchString(after.Path) })
	merged, err := formats[at].merge(&c, plain(before.Content), plain(after.Content))
	if err != nil {
		return Change{File: before, Unseen: true}
	}
	if c.New = merged != nil; c.New {
		c.File = tree.File{Path: after.Path, Mode: tree.Regular, Content: merged}
	}
	slices.Sort(c.Packages)
	slices.Sort(c.Foreign)
	c.Packages, c.Foreign = slices.Compact(c.Packages), slices.Compact(c.Foreign)
	if compiled := slices.Contains([]string{"go.mod", "Cargo.toml"}, path.Base(after.Path)); !compiled || c.remote {
		c.Lacking = c.Foreign
	}
	return c
}

// plain is text with no BOM, and LF for CRLF.
func plain(content []byte) []byte {
	return bytes.ReplaceAll(bytes.TrimPrefix(content, []byte("\ufeff")), []byte("\r\n"), []byte("\n"))
}

var (
	// lockedPackage finds a name before its version, as in jest@29, pytest-8.3.whl or a URL's jest/-/.
	lockedPackage = regexp.MustCompile(`(@[\w.-]+/)?([A-Za-z][\w.-]*?)(?:(?:-|@|@npm:)\d|/-/)`)
	npmLockEntry  = regexp.MustCompile(`"node_modules/((?:@[\w.-]+/)?[\w.-]+)": *\{\s*("name"[^\n]*\s*)?"version"[^\n]*`)
)

// mergeLock passes a lock file on whole. It holds no code, any folder that it names is the base's, and
// any host that it names is one that set-up may reach anyway.
func mergeLock(c *Change, before, after []byte) ([]byte, error) {
	kept := map[string]bool{}
	for line := range strings.Lines(string(after)) {
		kept[strings.Trim(line, " \t\n,")] = true
	}
	for line := range strings.Lines(string(before)) {
		if line = strings.Trim(line, " \t\n,"); !kept[line] && !strings.Contains(line, ": ^") && !strings.HasSuffix(line, ":") {
			for _, m := range lockedPackage.FindAllStringSubmatch(line, -1) {
				c.Packages = append(c.Packages, m[1]+path.Base(m[2]))
			}
		}
	}
	for _, entry := range npmLockEntry.FindAllSubmatch(before, -1) {
		if !bytes.Contains(after, bytes.TrimRight(entry[0], ",")) {
			c.Packages = append(c.Packages, string(entry[1]))
		}
	}
	return after, nil
}

var pomDependencies = regexp.MustCompile(`(?s)<dependency>.*?</dependency>|</?dependencies>|<!--.*?-->|\s+`)

func mergePOM(c *Change, before, after []byte) ([]byte, error) {
	if c.Unseen = !bytes.Equal(pomDependencies.ReplaceAll(before, nil), pomDependencies.ReplaceAll(after, nil)); c.Unseen {
		return nil, nil
	}
	return after, nil
}
