package plan

import (
	"bytes"
	"cmp"
	"encoding/json"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/proofloop/proofloop/internal/contract"
	"github.com/proofloop/proofloop/internal/tree"
)

// suite gives the check that stands for the rest of the repo's tests, if it is not already visible.
func (b *builder) suite(manifest tree.Manifest, visible []Check) *Check {
	written := b.Contract.Checks.Suite
	suite := Check{Name: contract.SuiteName, Run: written.Run, Dir: b.contractDir, Timeout: written.Timeout.Or(contract.DefaultCheckTimeout)}
	if suite.Run == "" && !written.Off {
		suite.Run, suite.Dir = b.detectSuite(manifest, visible[0].Dir)
		if suite.Detected = true; suite.Run == "" {
			b.Tell("no test suite was detected: name one with checks.suite, so that a fix cannot break it")
		} else {
			b.Tell("the repo's suite, which must keep passing: " + suite.Run)
		}
	}
	if suite.Run == "" || slices.ContainsFunc(visible, func(c Check) bool { return c.Run == suite.Run && c.Dir == suite.Dir }) {
		return nil
	}
	return &suite
}

// detectSuite finds the nearest project at or above dir.
func (b *builder) detectSuite(manifest tree.Manifest, dir string) (run, in string) {
	has := func(names ...string) bool {
		return slices.ContainsFunc(names, func(name string) bool { return manifest[path.Join(dir, name)].InSandbox() })
	}
	switch {
	case has("go.mod"):
		return "go test ./...", dir
	case has("Cargo.toml"):
		return "cargo test --no-fail-fast", dir
	case manifest[path.Join(dir, "package.json")].Mode != tree.Link && has("package.json") && hasTestScript(filepath.Join(b.Repo.Root, dir, "package.json")):
		return "npm test", dir
	case (dir == "." || has("pyproject.toml", "setup.py", "setup.cfg", "pytest.ini", "tox.ini")) && hasPythonTests(manifest, dir):
		return "python3 -m pytest -q --continue-on-collection-errors", dir
	case dir == ".":
		return "", dir
	default:
		return b.detectSuite(manifest, path.Dir(dir))
	}
}

func hasTestScript(packageJSON string) bool {
	var project struct{ Scripts struct{ Test string } }
	data, err := os.ReadFile(packageJSON)
	data = bytes.TrimPrefix(data, []byte("\ufeff")) // npm takes a BOM
	return cmp.Or(err, json.Unmarshal(data, &project)) == nil &&
		project.Scripts.Test != "" && !strings.Contains(project.Scripts.Test, "no test specified")
}

func hasPythonTests(manifest tree.Manifest, dir string) bool {
	tests := under(dir, []contract.Glob{"**/{test_*,*_test}.py"})[0]
	for name, entry := range manifest {
		if entry.Role == tree.Editable && tests.Match(name) {
			return true
		}
	}
	return false
}
