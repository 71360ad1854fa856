package starter

import (
	"cmp"
	"fmt"
	"runtime"
	"runtime/debug"
	"strings"

	"golang.org/x/mod/module"
)

// The Makefile sets these when it links a release, since Go's own record can be turned off and
// cannot be given a name.
var stampedVersion, stampedCommit string

// archivedCommit is filled in by `git archive`, so that downloaded source knows where it came from.
const archivedCommit = "$Format:%H$"

// buildName says which source a binary was built from. Empty is unknown.
type buildName struct{ version, commit string }

// version names this build, for --version, results files and telemetry.
func version() string {
	recorded, _ := debug.ReadBuildInfo()
	return nameBuild(buildName{stampedVersion, stampedCommit}, archivedCommit, recorded).on(runtime.GOOS + "/" + runtime.GOARCH)
}

func nameBuild(stamped buildName, archived string, recorded *debug.BuildInfo) buildName {
	known := buildName{commit: archived}
	// Of an archive unpacked inside some other repository, Go records that repository's commit.
	if strings.HasPrefix(archived, "$") {
		known = recordedName(recorded)
	}
	return buildName{cmp.Or(stamped.version, known.version), cmp.Or(stamped.commit, known.commit)}
}

// recordedName reads what Go put in the binary. A version from a checkout with changes ends in +dirty.
func recordedName(recorded *debug.BuildInfo) (b buildName) {
	if recorded == nil {
		return b
	}
	if recorded.Main.Version != "(devel)" {
		b.version = recorded.Main.Version
	}
	b.commit, _ = module.PseudoVersionRev(b.version) // all that `go install` keeps; a tag has none
	for _, setting := range recorded.Settings {
		if setting.Key == "vcs.revision" {
			b.commit = setting.Value
		}
	}
	return b
}

func (b buildName) on(platform string) string {
	return fmt.Sprintf("%s (commit %.12s, %s)", cmp.Or(b.version, "devel"), cmp.Or(b.commit, "unknown"), platform)
}
