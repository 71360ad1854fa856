package detect

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestApps(t *testing.T) {
	const (
		goServer = "package main\n\nfunc main() { http.ListenAndServe(addr, nil) }"
		goTool   = "package main\n\nfunc main() { run() }"
		flask    = "app = Flask(__name__)\n"
		listens  = "app.listen(3000)"
	)
	short := strings.NewReplacer("python3 ", "py ", ` --port "$PORT"`, "", builtApp, "APP")
	for name, c := range map[string]struct {
		tree files
		want string
	}{
		"a Procfile comes first":  {files{"Procfile": "release: migrate\nworker: work\nweb:  serve -p $PORT \n", "app.py": flask}, "migrate; serve -p $PORT | py -m flask --app app.py:app run"},
		"flask, by a factory":     {files{"shop/__init__.py": "def create_app():\n    app = flask.Flask(__name__)"}, "py -m flask --app shop:create_app run"},
		"fastapi, under src":      {files{"src/shop/main.py": "api: FastAPI = FastAPI()"}, "cd ./src && py -m uvicorn shop.main:api"},
		"fastapi, by a factory":   {files{"app/main.py": "def create_app():\n    return_me = FastAPI()"}, "py -m uvicorn app.main:create_app --factory"},
		"fastapi, made elsewhere": {files{"main.py": "def build():\n    return FastAPI()\napp = build()"}, "py -m uvicorn main:app"},
		"go, by its framework":    {files{"go.mod": "require github.com/gofiber/fiber/v2 v2.1.0", "hello.go": goTool + "\n// r.Listen(", "r/r.go": "fiber.New("}, "go build -o APP ./; APP"},
		"django":                  {files{"manage.py": "DJANGO_SETTINGS_MODULE"}, `py manage.py migrate --noinput; py manage.py runserver --noreload "127.0.0.1:$PORT"`},
		"a python script":         {files{"shop.py": "if __name__ == '__main__':\n    server.serve_forever()"}, "py shop.py"},
		"a python package":        {files{"shop/__init__.py": "", "shop/__main__.py": "Server().serve_forever()"}, "py -m shop"},
		"express":                 {files{"package.json": `{"scripts": {"start": "node bin/www"}, "dependencies": {"express": "5"}}`}, "node bin/www"},
		"next":                    {files{"package.json": `{"scripts": {"build": "next build", "start": "next start"}}`}, "next build; next start | next start"},
		"a script's script":       {files{"package.json": `{"scripts": {"start": "npm run web", "web": "node ./web"}}`, "web.js": listens}, "npm run web"},
		"node, with no script":    {files{"server.js": "http.createServer((q, r) => {\n}).listen(80)"}, "node server.js"},
		"go":                      {files{"go.mod": "", "main.go": goServer}, "go build -o APP ./; APP"},
		"go, by its name":         {files{"go.mod": "", "cmd/api/main.go": goTool, "cmd/tool/main.go": goTool, "web/web.go": "s := &http.Server{}"}, "go build -o APP ./cmd/api; APP"},

		"a worker":              {files{"Procfile": "worker: work\n# web: serve"}, ""},
		"a python library":      {files{"src/lib/app.py": "\"\"\"\n    app = Flask(__name__)\n\"\"\"", "examples/app.py": flask, "tests/app.py": flask, "test_app.py": flask}, ""},
		"a server to import":    {files{"server.py": "def serve():\n    server.serve_forever()"}, ""},
		"a node library":        {files{"package.json": `{"scripts": {"start": "tsc --watch"}, "devDependencies": {"express": "5"}}`, "index.js": "exports.f = () => {\n  s.listen(1)\n}"}, ""},
		"a library's example":   {files{"package.json": `{"scripts": {"start": "node ./examples/a.js", "dev": "vite build -w"}}`, "examples/a.js": listens}, ""},
		"a go library":          {files{"go.mod": "", "server.go": "package web\n// http.ListenAndServe(", "_examples/main.go": goServer}, ""},
		"a tool that profiles":  {files{"go.mod": "", "main.go": goServer + `"net/http/pprof"`}, ""},
		"a hostile file's name": {files{"$(reboot).py": flask}, ""},
	} {
		var got []string
		for _, r := range Apps(c.tree, ".") {
			got = append(got, strings.TrimLeft(r.Install+"; "+strings.TrimPrefix(r.Seed+"; ", "; ")+r.Start, "; "))
		}
		assert.Equal(t, c.want, short.Replace(strings.Join(got, " | ")), name)
	}
}

func TestTheNearestAppAndTheNamesThatItNeeds(t *testing.T) {
	guesses := Apps(files{
		"Procfile": "web: outer", "web/.env": "REAL_TOKEN=real", "web/.env.example": "DEBUG=1\nexport MAIL_PASSWORD=example",
		"web/app.py": "app = Flask(os.environ['NAME'])\nos.environ['SET'] = os.getenv('API_KEY') or os.getenv('OTHER_KEY', 'default') or os.environ['PORT']",
	}, "web/tests")
	if assert.Len(t, guesses, 1) {
		assert.Equal(t, "web web/app.py", guesses[0].Dir+" "+guesses[0].From)
		assert.Equal(t, []string{"API_KEY", "MAIL_PASSWORD", "NAME"}, guesses[0].Env)
	}
}
