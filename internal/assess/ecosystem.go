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

// companions are, by the key of a library, the packages that it loads for its user or brings with it.
type companions map[string]string

func (c companions) serve(u uses, name string) bool {
	for library, names := range c {
		if u.imported[library] && slices.Contains(strings.Fields(names), name) {
			return true
		}
	}
	return false
}

const nodeDrivers = "pg pg-hstore mysql mysql2 mariadb sqlite3 better-sqlite3 tedious mssql oracledb"

var (
	// nodeUnimported do their work with no import: types, programs, what a tool loads by a short name, and
	// what a compiler's output needs.
	nodeUnimported = regexp.MustCompile(`^@(types|babel|swc|angular|mdx-js)/|^@nestjs/platform-|(^|[/-])(plugins?|preset|loader|config|cli|polyfills?|scripts|theme|adapter)($|[/-])` +
		`|^(typescript|tslib|ts-node|react|react-dom|react-native-.*|core-js|regenerator-runtime|sass|node-sass|less|postcss|autoprefixer|npm-run-all2?)$`)
	nodeCompanions = companions{
		"sequelize": nodeDrivers, "knex": nodeDrivers, "typeorm": nodeDrivers + " reflect-metadata",
		"express": "ejs pug jade hbs", "next": "sharp", "astro": "sharp", "ws": "bufferutil utf-8-validate", "node-fetch": "encoding",
		"@mui/material": "@emotion/react @emotion/styled", "bootstrap": "@popperjs/core popper.js jquery",
		"@angular/core": "rxjs zone.js", "@nestjs/common": "rxjs reflect-metadata class-transformer class-validator",
	}
)

func nodeNeeds(u uses, name string) bool {
	return u.imported[name] || u.quoted[name] || nodeUnimported.MatchString(name) || nodeCompanions.serve(u, name)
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
	// pythonUnimported are servers, drivers, tools and their plugins.
	pythonUnimported = regexp.MustCompile(`^(pytest|flake8|types|sphinx|sphinxcontrib|mkdocs|backports|psycopg2?|opentelemetry|nvidia|jupyter)($|-)|-(stubs|cli)$|^(` +
		`gunicorn|uvicorn|uwsgi|daphne|hypercorn|waitress|gevent|eventlet|uvloop|httptools|supervisor|flower` +
		`|asyncpg|aiosqlite|aiomysql|mysqlclient|pymysql|pyodbc|hiredis|cffi|tzdata|colorama|typing-extensions|importlib-metadata|zipp` +
		`|pip|setuptools|wheel|packaging|black|isort|ruff|mypy|pylint|coverage|tox|pre-commit|ipython|ipykernel)$`)
	pythonCompanions = companions{
		"django":     "asgiref sqlparse pytz pillow redis pymemcache pylibmc bcrypt argon2-cffi",
		"flask":      "werkzeug jinja2 markupsafe itsdangerous click blinker python-dotenv",
		"fastapi":    "starlette pydantic pydantic-core annotated-types anyio sniffio h11 idna click httpx jinja2 python-multipart email-validator python-dotenv",
		"pydantic":   "pydantic-core annotated-types email-validator python-dotenv",
		"requests":   "certifi chardet charset-normalizer idna urllib3 pysocks brotli",
		"pandas":     "numpy python-dateutil six pytz openpyxl xlrd xlsxwriter pyarrow lxml tabulate",
		"sqlalchemy": "greenlet", "alembic": "mako", "celery": "redis kombu billiard vine amqp", "boto3": "botocore jmespath s3transfer",
		"bs4": "soupsieve lxml html5lib", "jinja2": "markupsafe", "jwt": "cryptography", "passlib": "bcrypt argon2-cffi",
		"cryptography": "pycparser", "wtforms": "email-validator", "dateutil": "six",
	}

	// pythonModules are those whose package has another name altogether.
	pythonModules = invert(map[string]string{
		"bs4": "beautifulsoup4", "pil": "pillow", "sklearn": "scikit-learn", "skimage": "scikit-image", "google": "protobuf", "fitz": "pymupdf",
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
	return pythonUnimported.MatchString(name) || pythonCompanions.serve(u, name) ||
		slices.ContainsFunc(strings.Split(core, "-"), func(part string) bool { return u.imported[part] })
}
