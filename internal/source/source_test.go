package source

import (
	"flag"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"pgregory.net/rapid"
)

func spelled(name, code string) string {
	var all []string
	for _, item := range Read(name, []byte(code)).Items {
		all = append(all, item.String())
	}
	return strings.Join(all, " | ")
}

func TestLayoutAndCommentsAreNotCode(t *testing.T) {
	for _, c := range [][3]string{
		{"a.py", "\ufeff@mark(1,\r\n  2,)\r\ndef f(a):  # no\r\n    if a: return 'x' \"y\"; z\r\n    '''\r\n# s'''\r\nb = -0x10\r\n", `@mark(1,2)def f(a){if a{return"xy";z};"\n# s"} | b=-16`},
		{"a.go", "func f() {\n\ta, b := 1, `/*`\n\tif x := g(); x {\n\t} else {\n\t}\n\t_ = []T{\n\t\t{1, 2},\n\t}\n}\n", `func f(){a,b:=1,"/*";if x:=g();x{}else{};_=[]T{{1,2}}}`},
		{"a.js", "test('a', () => {\n  x = /['\"]/.test(`${`b`}`) / 2\n  y\n    .z();\n  if (a)\n    return\n})\n", `test("a",()=>{x="/['\"]/".test("${` + "`b`" + `}")/2;y.z();if(a)return})`},
		{"a.rs", "#[test]\nfn f<'a>() {\n    match 'x' { 1u8 => r#\"\"\"#, _ => 2.0 }\n}\n/* c */ use a::{b, c};", `#[test]fn f<'a>(){match"x"{1=>"\"";_=>2}} | use a::{b,c}`},
	} {
		assert.Equal(t, c[2], spelled(c[0], c[1]))
	}
}

func TestNamesAndImports(t *testing.T) {
	for _, c := range [][3]string{
		{"a.py", "@skip(x=1)\nasync def test_a(self): pass", "test_a"},
		{"a.py", "class T(Base): pass", "T"},
		{"a.go", "func (m Money) Equal(o Money) (ok bool) { return true }", "Equal"},
		{"a.js", "export const add = (a, b) => { return a }", "add"},
		{"a.js", "it.skip('adds', () => {})", "adds"},
		{"a.rs", "#[cfg(test)]\npub fn eq<T: X>(&self, o: &T) -> bool { true }", "eq"},
		{"a.rs", "static mut CALLS: u32 = 0;", "CALLS"},
	} {
		assert.Equal(t, c[2], Read(c[0], []byte(c[1])).Items[0].Name(), c[1])
	}
	for code, want := range map[[2]string]map[string]string{
		{"a.py", "from a.b import (c, d as e)"}:                 {"c": "from a.b", "e": "from a.b d"},
		{"a.go", "import (\n\t\"x/y/v2\"\n\tz \"w\"\n)"}:        {"y": "x/y/v2", "z": "w"},
		{"a.js", "const { a, b: c } = require('node:assert');"}: {"a": "assert", "c": "assert b"},
		{"a.rs", "use std::{fmt, io::Read};"}:                   {"fmt": "std", "Read": "std"},
	} {
		file := Read(code[0], []byte(code[1]))
		assert.Equal(t, want, file.Items[0].Imports(file.Language), code[1])
	}
}

func TestAnyTextCanBeRead(t *testing.T) {
	pieces := strings.Split("( ) [ ] { } , ; : \n \t \" ' ` \"\"\" \\ # / // /* @ = => - + 1 a r b def fn func import use as if class test const require \xff", " ")
	_, _ = flag.Set("rapid.seed", "1"), flag.Set("rapid.checks", "5000")
	rapid.Check(t, func(t *rapid.T) {
		code := strings.Join(rapid.SliceOf(rapid.SampledFrom(pieces)).Draw(t, "code"), rapid.SampledFrom([]string{"", " "}).Draw(t, "gap"))
		file := Read(rapid.SampledFrom([]string{"a.py", "a.go", "a.js", "a.rs"}).Draw(t, "name"), []byte(code))
		for item := range All(file.Items) {
			assert.NotEmpty(t, code[item.Start:item.End])
			item.Name()
			item.Imports(file.Language)
		}
	})
}

// A pattern that is not anchored as a whole would search the rest of the file at each slash.
func BenchmarkSlashes(b *testing.B) {
	code := []byte(strings.Repeat("a = b / c\n", 10_000))
	for b.Loop() {
		Read("a.js", code)
	}
}
