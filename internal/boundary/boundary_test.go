package boundary

import (
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/proofloop/proofloop/internal/app"
	"github.com/proofloop/proofloop/internal/contract"
	"github.com/proofloop/proofloop/internal/golden"
	"github.com/proofloop/proofloop/internal/plan"
)

type files map[string]string

func (f files) Paths() []string         { return slices.Sorted(maps.Keys(f)) }
func (f files) Text(name string) string { return f[name] }
func (f files) Has(name string) bool    { return f[name] != "" }

func ran(code, stdout, stderr string) Capture {
	return Capture{Capture: golden.Capture{Parts: []golden.Part{
		{Name: exitPart, Data: []byte(code), Exact: true, Aside: true}, {Name: stdoutPart, Data: []byte(stdout)}, {Name: stderrPart, Data: []byte(stderr)},
	}}}
}

func TestOnlyAnOuterOrderByOrdersRows(t *testing.T) {
	for query, want := range map[string]bool{
		"SELECT * FROM t": true,
		"-- order by id\nselect 'order by' from t;":            true,
		"SELECT rank() OVER (ORDER BY (n)) FROM t":             true,
		"WITH a AS (SELECT * FROM t ORDER BY n) TABLE a":       true,
		"SET search_path = shop; SELECT * FROM t":              true,
		"SELECT * FROM t Order\nBy n":                          false,
		"SELECT ')' FROM (SELECT 1) ORDER /* why */ BY 1 -- (": false,
		"LRANGE queue 0 -1":                                    false,
	} {
		assert.Equal(t, want, unordered(query), query)
	}
}

func TestAFailureToStartIsNoMaster(t *testing.T) {
	for _, c := range []Capture{
		ran("127", "", "sh: line 1: report: command not found\n"),
		ran("0", "0\n", "sh: line 1: report: command not found\n"),
		ran("126", "", ""),
		ran("2", "", "sh: -c: line 1: syntax error near unexpected token `)'\n"),
		ran("2", "", "python3: can't open file '/workspace/x.py': [Errno 2] No such file or directory\n"),
		ran("2", "", "sh: 0: cannot open x.sh: No such file\n"),
		ran("1", "", "Traceback (most recent call last):\nModuleNotFoundError: No module named 'yaml'\n"),
		ran("1", "", "Error: Cannot find module '/workspace/cli.js'\n"),
		ran("1", "", "# shop\n./main.go:4:2: undefined: x\n"),
		ran("2", "", "make: *** No rule to make target 'report'.  Stop.\n"),
	} {
		_, err := Learn(plan.Boundary{}, nil, []Capture{c, c})
		require.ErrorContains(t, err, "its command cannot start", c.part(stderrPart))
	}
	for _, c := range []Capture{ran("2", "", "usage: till KM\n"), ran("1", "", "error: no such customer\n"), ran("0", "", "")} {
		_, err := Learn(plan.Boundary{}, nil, []Capture{c, c})
		assert.NoError(t, err, c.part(stderrPart))
	}
}

func TestAProposalIsHeldOnlyIfItShowsSomething(t *testing.T) {
	assert.NoError(t, WorthHolding(ran("0", "total 7\n", "")))
	assert.NoError(t, WorthHolding(ran("2", "", "Usage of till:\n")))
	require.EqualError(t, WorthHolding(ran("0", "\n", "")), "it prints nothing")
	assert.EqualError(t, WorthHolding(ran("1", "", "IndexError: list index out of range\n")), "it exits 1")
}

const script = "if __name__ == '__main__':\n    main()\n"

var shop = files{
	"shop/app.py": `from flask import Flask
app = Flask(__name__)

@app.get("/orders/")
def orders(): pass

@app.post("/pay")
def pay(): pass

@app.get("/orders/<int:n>")
def order(n): pass

@app.route("/logout")
def logout(): pass

@app.route("/")
def home(): pass

` + script,
	"shop/it's: #1.py": script, "shop/till.py": script, "shop/bin/till.py": script, "shop/setup.py": script, "shop/test_till.py": script, "other.py": script,
}

func TestProposalsAreHarmlessAndCanBePasted(t *testing.T) {
	proposed := Propose(shop, "shop", &app.Recipe{From: "shop/app.py", Health: "/"})
	var lines []string
	for _, b := range proposed {
		lines = append(lines, b.Name+": "+strings.TrimSuffix(Describe(b), " in shop"))
	}
	assert.Equal(t, []string{
		"it-s-1-help: `python3 'it'\"'\"'s: #1.py' --help`", "it-s-1: `python3 'it'\"'\"'s: #1.py'`",
		"till-help: `python3 till.py --help`", "till: `python3 till.py`", "till-help-2: `python3 bin/till.py --help`", "till-2: `python3 bin/till.py`",
		"get-root: GET /", "get-orders: GET /orders/",
	}, lines)

	for text, count := range map[string]int{YAML(proposed): len(proposed), OneLine(proposed, 150): 2} {
		name := filepath.Join(t.TempDir(), "c.yaml")
		require.NoError(t, os.WriteFile(name, []byte(text), 0o600))
		c, err := contract.Read(name)
		require.NoError(t, err, text)
		require.Len(t, c.Boundaries, count)
		for i, b := range c.Boundaries {
			assert.Equal(t, proposed[i].Run, b.Run)
		}
	}
	assert.Empty(t, Propose(files{"lib.py": "def f(): pass\n"}, ".", nil))
}

func TestScriptsAreFollowed(t *testing.T) {
	tree := files{"Makefile": "report:\n\tsh run.sh\n", "run.sh": "python3 lib.py\n", "lib.py": script, "in.csv": "1\n"}
	assert.Equal(t, []string{"Makefile", "in.csv", "run.sh"}, Scripts(tree, plan.Boundary{Run: "make report <in.csv", Dir: "."}))
}

func TestAnExchangeIsWholeOrHasFailed(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch body, _ := io.ReadAll(r.Body); r.URL.Path {
		case "/huge":
			_, _ = w.Write(make([]byte, maxBytes+1))
		case "/cut":
			w.Header().Set("Content-Length", "10")
			fmt.Fprint(w, "short")
		default:
			w.Header().Set("X-Got", r.Method+" "+r.Header.Get("Content-Type")+" "+r.Header.Get("X-Tenant"))
			w.WriteHeader(http.StatusTeapot)
			_, _ = w.Write(body)
		}
	}))
	defer server.Close()
	request := &plan.HTTPRequest{Method: http.MethodPut, Body: `{"n": 1}`, Headers: map[string]string{"x-tenant": "a"}}
	parts, err := ask(t.Context(), server.Client(), server.URL, request)
	require.NoError(t, err)
	c := Capture{Capture: golden.Capture{Parts: parts}}
	assert.Equal(t, "gets the status 418", c.Refusal())
	assert.Equal(t, "Content-Type: text/plain; charset=utf-8\nX-Got: PUT application/json a\n", c.part("the headers"))
	assert.Equal(t, request.Body, c.part("the body"))

	_, err = ask(t.Context(), server.Client(), server.URL+"/huge", request)
	require.ErrorContains(t, err, "over the limit of 32 MiB")
	_, err = ask(t.Context(), server.Client(), server.URL+"/cut", request)
	require.ErrorIs(t, err, io.ErrUnexpectedEOF)
}

func TestALongPartHidesNoOther(t *testing.T) {
	long := func(word string) (text string) {
		for i := range 300 {
			text += fmt.Sprintf("line %d\n%s %d\n", i, word, i)
		}
		return text
	}
	diff := Difference{Changes: []golden.Change{{Part: "stdout", Old: long("old"), New: long("new")}, {Part: "stderr", Old: "a\n", New: "b\n"}}}.Diff(800)
	assert.Contains(t, diff, "-old 0\n+new 0\n")
	assert.Contains(t, diff, "@@ …\n@@ stderr\n-a\n+b\n")
	assert.Less(t, len(diff), 800)
}
