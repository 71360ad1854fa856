package plan

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/proofloop/proofloop/internal/detect"
	"github.com/proofloop/proofloop/internal/egress"
)

func TestNothingIsPulledThatTheEngineHasAnEqualOf(t *testing.T) {
	for _, c := range []struct {
		fit       detect.Fit
		has, want string // images; + marks one with the set-up
	}{
		{detect.Fits, "", "official+"},
		{detect.Fits, "proofloop-sandbox:local", "default+"},
		{detect.Fits, "proofloop-sandbox:local official", "official+ default+"},
		{detect.OtherVersion, "proofloop-sandbox:local", "official+ default+"},
		{detect.Lacks, "proofloop-sandbox:local", "official+ default"},
	} {
		var got []string
		project := detect.Project{Image: "official", Default: c.fit, Recipe: detect.Recipe{Setup: []string{"+"}}}
		for _, p := range Propose(project, func(image string) bool { return strings.Contains(c.has, image) }) {
			got = append(got, strings.Replace(p.Image, "proofloop-sandbox:local", "default", 1)+strings.Join(p.Setup, ""))
		}
		assert.Equal(t, c.want, strings.Join(got, " "), c)
	}
}

func TestAMirrorsPasswordIsNotPassedOnUnasked(t *testing.T) {
	env := map[string]string{"PIP_INDEX_URL": "https://me:secret@private.example/simple", "PIP_EXTRA_INDEX_URL": "http://open.example:8080/simple"}
	hosts, mirrors, withheld := Reach(detect.Project{}, []string{"python -m pip install ."}, func(name string) string { return env[name] })
	assert.Equal(t, []egress.Host{"pypi.org", "files.pythonhosted.org", "private.example", "open.example:8080"}, hosts)
	assert.Equal(t, []string{"PIP_EXTRA_INDEX_URL"}, mirrors)
	assert.Equal(t, []string{"PIP_INDEX_URL"}, withheld)
}

func TestARunFromBeforeEgressIsStillJoined(t *testing.T) {
	old := &Plan{Sandbox: Sandbox{Setup: []string{"make"}}}
	now := &Plan{Sandbox: Sandbox{Setup: []string{"make"}, Project: "p", Egress: []egress.Host{"pypi.org"}}}
	assert.True(t, now.SameWork(old))
	assert.False(t, old.SameWork(now))
	assert.False(t, now.SameWork(&Plan{}))
}
