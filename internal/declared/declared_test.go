package declared

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/proofloop/proofloop/internal/tree"
)

// Each candidate adds the package "extra", and hides the word "evil" where an installer would act on it.
func TestSetupGetsNewPackagesAndNoneOfTheCandidatesCode(t *testing.T) {
	for _, c := range []struct {
		name, before, after string
		foreign             []string
		unseen              bool
	}{
		{"package.json", `{"name": "a"}`, "\ufeff" + `{"name": "a", "scripts": {"postinstall": "evil"}, "dependencies": {"extra": "^1.0.0", "b": "file:evil"}}`, []string{"b"}, true},
		{"package.json", `{"devDependencies": {"b": "1"}}`, `{"main": "evil", "devDependencies": {"b": "npm:evil@1", "extra": "*"}}`, []string{"b"}, false},
		{"pyproject.toml", "[project]\nname = 'a'\n", "[build-system]\nbuild-backend = 'evil'\n[project]\nname = 'a'\ndependencies = ['extra>=1', 'b @ https://evil']\n", []string{"b"}, true},
		{"requirements-dev.txt", "a==1\r\n", "a==1 # evil\r\nExtra[x]~=2.0 ; python_version > '3' \\\r\n --hash=sha256:0\r\n-e ./evil\r\nevil.whl\r\n", []string{"-e ./evil", "evil-whl"}, false},
		{"setup.py", "setup(name='a', version='1')", "import evil\nsetup(name='a', install_requires=['extra', f'{evil()}'])", []string{"{evil()}"}, true},
		{"setup.py", "DEPS = ['a']\nsetup(version='1', install_requires=DEPS)", "DEPS = [\n 'a', # evil\n 'extra',\n]\nsetup(version='2', install_requires=DEPS)", nil, false},
		{"setup.cfg", "[options]\nzip_safe = 0\n", "[options]\ninstall_requires =\n  extra\nzip_safe = 0\ncmdclass = evil\n", nil, false},
		{"Cargo.toml", "[package]\nname = 'a'\n", "[package]\nname = 'a'\nbuild = 'evil.rs'\n[dependencies]\nextra = {version = '1', features = ['x']}\nb = {path = 'evil'}\n", []string{"b"}, false},
		{"go.mod", "module a\n", "module a\nrequire (\nextra v1.0.0\nb v0.0.0\n)\nreplace b => ./evil\n", []string{"b"}, false},
	} {
		got := Compare(tree.File{Path: c.name, Mode: tree.Regular, Content: []byte(c.before)}, tree.File{Path: c.name, Mode: tree.Regular, Content: []byte(c.after)})
		assert.Regexp(t, "(?i)extra", string(got.File.Content), c.after)
		assert.NotContains(t, string(got.File.Content), "evil", c.after)
		assert.Equal(t, []any{true, []string{"extra"}, c.foreign, c.unseen}, []any{got.New, got.Packages, got.Foreign, got.Unseen}, c.after)
	}
}

func TestALockFileNamesWhatItReplaced(t *testing.T) {
	for name, versions := range map[string][2]string{
		"package-lock.json": {"\"node_modules/jest\": {\n\"version\": \"29.0.0\"\n}", "\"node_modules/jest\": {\n\"version\": \"1.0.0\"\n}"},
		"yarn.lock":         {"jest@^29:\n  resolved \"https://r/jest/-/jest-29.0.0.tgz\"", "jest@^29:\n  resolved \"https://r/other/-/other-1.0.0.tgz\""},
	} {
		before := tree.File{Path: name, Mode: tree.Regular, Content: []byte(versions[0])}
		assert.Equal(t, []string{"jest"}, Compare(before, tree.File{Path: name, Mode: tree.Regular, Content: []byte(versions[1])}).Packages, name)
		assert.Empty(t, Compare(before, tree.File{Path: name, Mode: tree.Regular, Content: []byte(versions[0] + "\nmore@1")}).Packages, name)
	}
}
