package imports

import (
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"pgregory.net/rapid"

	"github.com/proofloop/proofloop/internal/source"
)

type files map[string]string

func (f files) Paths() []string         { return slices.Sorted(maps.Keys(f)) }
func (f files) Text(name string) string { return f[name] }

// links resolves text as the file name, and puts a ~ before each link that is late.
func (f files) links(name, text string) string {
	r := NewResolver(f, func(name string) bool { return !strings.HasPrefix(name, "tests/") })
	var found []string
	for _, link := range r.Links(name, Read(source.LanguageOf(name), text)) {
		found = append(found, map[bool]string{true: "~"}[link.Late]+link.To)
	}
	return strings.Join(found, " ")
}

func TestPython(t *testing.T) {
	tree := files{
		"src/shop/__init__.py": "", "src/shop/cart.py": "", "src/shop/tax.py": "", "src/shop/json.py": "", "src/shop/pay/__init__.py": "",
		"src/shop/pay/card.py": "", "old/util.py": "", "services/mail/mailer/__init__.py": "", "tests/stubs/requests/__init__.py": "",
	}
	for text, want := range map[string]string{
		"import shop.tax as t, os, shop.pay":                  "src/shop/tax.py src/shop/pay/__init__.py",
		"from shop import tax":                                "src/shop/tax.py",
		"from shop import (\n  tax as t,  # a, b\n  RATE,\n)": "src/shop/tax.py src/shop/__init__.py",
		"from . import tax, \\\n  pay":                        "src/shop/tax.py src/shop/pay/__init__.py",
		"from .pay.card import *":                             "src/shop/pay/card.py",
		"x = 1; import mailer":                                "services/mail/mailer/__init__.py",
		"try:\n  from .tax import a\nexcept E:\n  pass":       "src/shop/tax.py",
		"def f():\n  from .tax import a\nimport shop.pay":     "~src/shop/tax.py src/shop/pay/__init__.py",
		"if t.TYPE_CHECKING:\n  from .tax import A":           "~src/shop/tax.py",
		"HANDLER = 'shop.pay.card.Visa'":                      "~src/shop/pay/card.py",
		"sys.path.insert(0, old)\nimport util":                "old/util.py",
		"import tax":                                          "src/shop/tax.py",

		"import json, requests, util":                  "",
		"open('shop.json5')":                           "",
		"from ....... import tax":                      "",
		"# import shop\n'''\nimport shop\n'''":         "",
		"x = 'a\\'\\\nimport shop'\nyield from shop\n": "",
	} {
		assert.Equal(t, want, tree.links("src/shop/cart.py", text), text)
	}
}

func TestJavaScript(t *testing.T) {
	tree := files{
		"app/package.json": `{"imports": {"#db": {"node": "./src/db.ts"}}, "main": "src/db.ts"}`, "app/src/db.ts": "", "app/src/ui/index.tsx": "",
		"app/tsconfig.json": "{\"extends\": \"../tsconfig.base\", // all\n}", "shared/money.js": "",
		"tsconfig.base.json": `{"extends": "./app/tsconfig.json", "compilerOptions": {"paths": {"@shared/*": ["shared/*"]}}}`,
		"kit/package.json":   `{"name": "@acme/kit", "exports": {".": {"types": "./a.d.ts", "import": "./dist/main.js"}, "./x/*": "./extra/*.js"}}`,
		"kit/src/main.ts":    "", "kit/extra/y.js": "", "tests/react/package.json": `{"name": "react"}`, "tests/react/index.js": "",
	}
	for text, want := range map[string]string{
		"import {\n a,\n} from './db.js'\nexport * from \"./ui\"": "app/src/db.ts app/src/ui/index.tsx",
		"const a = require('..')":                                 "app/src/db.ts",
		"import '#db'; import '@/ui'; import '@shared/money'":     "app/src/db.ts app/src/ui/index.tsx shared/money.js",
		"import a from '@acme/kit'; import '@acme/kit/x/y'":       "kit/src/main.ts kit/extra/y.js",
		"import type {A} from './db'\nimport b from './ui'":       "~app/src/db.ts app/src/ui/index.tsx",
		"const page = await import('./ui')":                       "~app/src/ui/index.tsx",
		"function f() {\n  return require('./db')\n}":             "~app/src/db.ts",
		"/** @type {import('./db').Row} */":                       "~app/src/db.ts",
		"const r = /[/'`]/, s = `${ {a: `}`}.a }`\nimport './db'": "app/src/db.ts",
		"const p = <p>it's</p>\nimport './db'":                    "app/src/db.ts",

		"import 'react'": "",
		"// import './db'\n/* require('./db') */ `\nimport './db'`": "",
		"import '../../../../db'":                                   "",
	} {
		assert.Equal(t, want, tree.links("app/src/page.ts", text), text)
	}
}

func TestComponent(t *testing.T) {
	f := Read(source.JavaScript, Scripts("<p>import 'no'</p>\n<script setup lang=\"ts\">\nimport A from './A.vue'\n</script>"))
	assert.Equal(t, []Import{{Path: "./A.vue"}}, f.Imports)
}

func TestGo(t *testing.T) {
	modules := files{"go.mod": "module a.org/m", "m.go": "", "tax/t.go": "", "v2/go.mod": "module a.org/other", "v2/x/x.go": ""}
	assert.Equal(t, ". tax v2/x", modules.links("cmd/main.go", `package main; import (m "a.org/m"; _ "a.org/m/tax"; "a.org/other/x"; "b.org/tax"); func {`))
	gopath := files{"main.go": "", "errors/e.go": "", "lib/tax/t.go": ""}
	assert.Equal(t, "lib/tax", gopath.links("main.go", `package main; import ("errors"; "a.org/m/lib/tax")`))
}

func TestAnyTextIsRead(t *testing.T) {
	pieces := strings.Split("import|from|require|package|type| |\n|\\|(|)|{|}|${|`|'|\"|'''|/|/*|*/|#|.|..|,|a|\xff", "|")
	rapid.Check(t, func(t *rapid.T) {
		text := strings.Join(rapid.SliceOf(rapid.SampledFrom(pieces)).Draw(t, "text"), "")
		for _, name := range []string{"a.py", "a.js", "a.go"} {
			assert.NotPanics(t, func() { files{name: ""}.links(name, text) })
		}
	})
}

func TestTheStandardLibraryIsInOrder(t *testing.T) {
	assert.True(t, slices.IsSorted(standardLibrary))
}
