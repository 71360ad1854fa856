package assess

import (
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/proofloop/proofloop/internal/imports"
	"github.com/proofloop/proofloop/internal/source"
)

// ecosystem is how the name of a package bears on what code imports.
type ecosystem struct {
	keys  func(imported string) []string // of the packages that it could come from
	needs func(u uses, name string) bool
}

var ecosystems = map[source.Language]ecosystem{
	source.Go:         {goKeys, func(u uses, name string) bool { return u.imported[name] || u.quoted[name] }},
	source.JavaScript: {nodeKeys, nodeNeeds},
	source.Python:     {pythonKeys, pythonNeeds},
}

func goKeys(imported string) (modules []string) {
	for module, _, _ := strings.Cut(imported, "@"); module != "." && module != "/"; module = path.Dir(module) {
		modules = append(modules, module)
	}
	return modules
}

func nodeKeys(imported string) []string {
	if _, installed, found := strings.Cut(imported, "node_modules/"); found {
		imported = installed
	}
	imported, _, _ = strings.Cut(imported, "?")
	return []string{imports.Package(imported)}
}

// nodeUnimported are the packages that do their work with no import: types, programs, what a tool loads
// by a short name, what a compiler's output needs, and the drivers and engines that a library picks.
var nodeUnimported = regexp.MustCompile(`^@(types|babel|swc|emotion|angular|popperjs)/|^@nestjs/platform-|(^|[/-])(plugins?|preset|loader|config|cli|polyfills?|scripts|theme|adapter)($|[/-])` +
	`|^(typescript|tslib|ts-node|react|react-dom|react-native-.*|core-js|regenerator-runtime|reflect-metadata|rxjs|zone\.js|sharp|sass|node-sass|less|postcss|autoprefixer` +
	`|npm-run-all2?|pg|pg-hstore|mysql2?|(better-)?sqlite3|tedious|ejs|pug|jade|hbs|handlebars|bufferutil|utf-8-validate|encoding)$`)

func nodeNeeds(u uses, name string) bool {
	return u.imported[name] || u.quoted[name] || nodeUnimported.MatchString(name)
}

var unseparated = strings.NewReplacer("-", "", "_", "", ".", "")

func pythonKeys(imported string) []string {
	top, rest, _ := strings.Cut(strings.ToLower(imported), ".")
	second, _, _ := strings.Cut(rest, ".")
	if top == "" {
		return nil
	}
	return []string{unseparated.Replace(top), unseparated.Replace(top + second)}
}

var (
	// pythonUnimported are servers, drivers, tools and plugins, what a framework uses if it is there, and
	// what a frozen list has only because another package needs it.
	pythonUnimported = regexp.MustCompile(`^(pytest|flake8|types|sphinx|sphinxcontrib|mkdocs|backports|psycopg2?|opentelemetry|nvidia|jupyter)($|-)|-(stubs|binary|cli)$|^(` +
		`gunicorn|uvicorn|uwsgi|daphne|hypercorn|waitress|gevent|eventlet|greenlet|uvloop|httptools|watchfiles|supervisor|flower` +
		`|asyncpg|aiosqlite|aiomysql|mysqlclient|pymysql|pyodbc|redis|hiredis|pymemcache|pylibmc|lxml|html5lib|openpyxl|xlrd|pyarrow|pillow` +
		`|email-validator|python-multipart|python-dotenv|bcrypt|argon2-cffi|cryptography|brotli|tzdata|pytz|jinja2` +
		`|pip|setuptools|wheel|black|isort|ruff|mypy|pylint|coverage|tox|pre-commit|ipython|ipykernel` +
		`|asgiref|sqlparse|werkzeug|itsdangerous|markupsafe|blinker|click|colorama|certifi|chardet|charset-normalizer|idna|urllib3|six|cffi|pycparser` +
		`|typing-extensions|importlib-metadata|zipp|packaging|anyio|sniffio|h11|starlette|pydantic-core|annotated-types|soupsieve|mako|jmespath|botocore|s3transfer)$`)

	// pythonModules are those whose package has another name altogether.
	pythonModules = invert(map[string]string{
		"bs4": "beautifulsoup4", "sklearn": "scikit-learn", "skimage": "scikit-image", "google": "protobuf", "fitz": "pymupdf",
		"cv2": "opencv-python opencv-python-headless opencv-contrib-python", "crypto": "pycryptodome pycrypto", "cryptodome": "pycryptodomex",
		"mysqldb": "mysql-python", "win32api": "pywin32", "gi": "pygobject", "wx": "wxpython", "bio": "biopython", "osgeo": "gdal",
		"restframeworksimplejwt": "djangorestframework-simplejwt", "oauth2provider": "django-oauth-toolkit", "socialdjango": "social-auth-app-django",
		"socks": "pysocks", "readability": "readability-lxml", "paho": "paho-mqtt", "concurrent": "futures",
	})
	// pythonAffix is what a package's name adds to that of its module.
	pythonAffix = regexp.MustCompile(`^(python3?|py|django|flask)-?|-?(python|py|\d+)$`)
)

func pythonNeeds(u uses, name string) bool {
	name = strings.NewReplacer("_", "-", ".", "-").Replace(strings.ToLower(name))
	whole, core := unseparated.Replace(name), pythonAffix.ReplaceAllString(name, "")
	for _, module := range []string{whole, whole + "s", unseparated.Replace(core), pythonModules[name]} {
		if u.imported[module] || u.quoted[module] {
			return true
		}
	}
	for module := range u.imported { // attr for attrs, grpc for grpcio
		if len(module) >= 4 && strings.HasPrefix(unseparated.Replace(core), module) {
			return true
		}
	}
	return pythonUnimported.MatchString(name) || slices.ContainsFunc(strings.Split(core, "-"), func(part string) bool { return u.imported[part] })
}
