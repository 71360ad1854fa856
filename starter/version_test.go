package starter

import (
	"runtime/debug"
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestEachWayOfBuildingIsNamed(t *testing.T) {
	const (
		commit     = "0123456789abcdef0123456789abcdef01234567"
		other      = "fedcba9876543210fedcba9876543210fedcba98"
		pseudo     = "v0.0.0-20260102030405-0123456789ab"
		unexpanded = "$Format:%H$"
	)
	recorded := func(version, revision string) *debug.BuildInfo {
		info := &debug.BuildInfo{Main: debug.Module{Version: version}}
		if revision != "" {
			info.Settings = []debug.BuildSetting{{Key: "vcs", Value: "git"}, {Key: "vcs.revision", Value: revision}}
		}
		return info
	}
	for way, c := range map[string]struct {
		stamped         buildName
		archived        string
		recorded        *debug.BuildInfo
		version, commit string
	}{
		"make dist":                     {buildName{"v1.2.0", commit}, unexpanded, recorded(pseudo, other), "v1.2.0", commit[:12]},
		"go install of a commit":        {buildName{}, unexpanded, recorded(pseudo, ""), pseudo, commit[:12]},
		"go install of a tag":           {buildName{}, unexpanded, recorded("v1.2.0", ""), "v1.2.0", "unknown"},
		"go build with changes":         {buildName{}, unexpanded, recorded("v1.2.0+dirty", commit), "v1.2.0+dirty", commit[:12]},
		"an archive in another repo":    {buildName{}, commit, recorded("v9.0.0", other), "devel", commit[:12]},
		"an archive, given its version": {buildName{version: "v1.2.0"}, commit, recorded("(devel)", ""), "v1.2.0", commit[:12]},
		"a copy without git":            {buildName{}, unexpanded, recorded("(devel)", ""), "devel", "unknown"},
		"no record":                     {buildName{}, unexpanded, nil, "devel", "unknown"},
	} {
		name := nameBuild(c.stamped, c.archived, c.recorded)
		assert.Equal(t, c.version+" (commit "+c.commit+", linux/arm64)", name.on("linux/arm64"), way)
	}
}
