package assess

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestOnlyWhatNothingUsesIsDead(t *testing.T) {
	const app = "import yaml, bs4, dateutil.parser, attr, PIL, flask\n# import arrow\nAPPS = ['corsheaders.middleware.Cors']\n"
	used := []string{"PyYAML>=6", "beautifulsoup4", "python_dateutil", "attrs", "Pillow", "Flask[async]", "Jinja2", "gunicorn", "django-cors-headers", "honcho"}
	list := `["` + strings.Join(used, `", "`) + `", "arrow~=1.0", "flask-cors"]`
	python := texts{"app.py": app, "Procfile": "web: honcho start", "README.md": "arrow"}
	for name, c := range map[string]struct {
		tree texts
		want string
	}{
		"requirements.txt": {python.with(texts{
			"requirements.txt":     strings.Join(used, "\n") + "\n\n-e .\n# old\ngit+https://a.org/b\narrow  # why\nflask-cors ; python_version > '3'",
			"requirements-dev.txt": "faker",
		}), "arrow flask-cors"},
		"pyproject.toml": {python.with(texts{"pyproject.toml": "[project]\ndependencies = " + list}), "arrow flask-cors"},
		"poetry":         {python.with(texts{"pyproject.toml": "[tool.poetry.dependencies]\npython = '3'\narrow = '1'\npyyaml = '6'"}), "arrow"},
		"Pipfile":        {python.with(texts{"Pipfile": "[packages]\narrow = '*'\nflask = '*'\n[dev-packages]\nfaker = '*'"}), "arrow"},
		"setup.py":       {python.with(texts{"setup.py": "setup(name='a', install_requires=" + list + ")"}), "arrow flask-cors"},
		"setup.cfg":      {python.with(texts{"setup.cfg": "[options]\ninstall_requires =\n  arrow\n  flask\nzip_safe = no"}), "arrow"},
		"no host":        {texts{"a.py": "import os", "requirements.txt": "jinja2"}, "jinja2"},
		"go.mod": {texts{
			"go.mod": "module m\ngo 1.24\ntool a.org/tool/cmd\nrequire (\na.org/used v1.0.0\na.org/use v1.0.0\na.org/tool v1.0.0\na.org/gen v1.0.0\n" +
				"a.org/proto v1.0.0\na.org/deep v1.0.0 // indirect\n)",
			"m.go": "package m\nimport \"a.org/used/part\"\n//go:generate go run a.org/gen/cmd\n", "m.pb.go": "package m\nimport \"a.org/proto\"",
		}, "a.org/use"},
		"package.json": {texts{
			"package.json": `{"keywords": ["left-pad"], "scripts": {"start": "nodemon ."}, "devDependencies": {"faker": "1"}, "dependencies": {"left-pad": "1", "lodash": "1",
				"@a/b": "1", "@a/c": "1", "nodemon": "1", "@types/node": "1", "normalize.css": "1", "graphql": "1", "pino-pretty": "1"}}`,
			"a.js":  "import 'lodash/fp'\nrequire('@a/b/x')\n// require('left-pad')\nlog({target: 'pino-pretty'})",
			"a.css": "@import '~normalize.css';", "examples/package.json": `{"dependencies": {"moment": "1"}}`,
			"package-lock.json": "{\n \"x\": {\n  \"peerDependencies\": {\n   \"graphql\": \"1\"\n  },\n  \"dependencies\": {\n   \"left-pad\": \"1\"\n  }\n }\n}",
		}, "@a/c left-pad"},
	} {
		dead := c.tree.assess().Debt.Dead
		require.NotNil(t, dead, name)
		var names []string
		for _, d := range dead.Unused {
			names = append(names, d.Name)
		}
		assert.Equal(t, c.want, strings.Join(names, " "), name)
	}
}

func TestWhenDeadDependenciesAreUnknown(t *testing.T) {
	for why, tree := range map[string]texts{
		"requirements.txt is skipped: it also pins": {"requirements.txt": "arrow==1\ncertifi==1\nidna==1"},
		"package.json is skipped: ":                 {"package.json": "{"},
		"b.py could not be read":                    {"requirements.txt": "arrow", "b.py": forbidden},
		noManifest:                                  {"setup.py": "setup(install_requires=read())", "pyproject.toml": "[project]\ndynamic = ['dependencies']"},
	} {
		a := tree.with(texts{"a.py": "import os"}).assess()
		assert.Nil(t, a.Debt.Dead, why)
		assert.Contains(t, a.Unknown[SignDead], why)
	}
}
