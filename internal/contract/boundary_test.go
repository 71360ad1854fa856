package contract

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

const boundariesSample = `boundaries:
  - {name: report, run: ./report, files: [out/*.csv], ignore: ['^took \d+$']}
  - http: post /orders?dry=1
    body: '{"n": 1}'
    query: |
      SELECT *
      FROM orders
    sqlite: shop.db
  - {name: home, http: /}
ignore:
  - |
    v\d+
intentional: {report: Totals are now rounded.}
`

func TestBoundaries(t *testing.T) {
	for _, text := range []string{boundariesSample, "\ufeff" + strings.ReplaceAll(boundariesSample, "\n", "\r\n")} {
		c, err := read(t, text)
		require.NoError(t, err)
		assert.Equal(t, Masters{
			Boundaries: []Boundary{
				{Name: "report", Run: "./report", Files: []Glob{"out/*.csv"}, Ignore: []Pattern{`^took \d+$`}},
				{Name: "boundary-2", HTTP: "POST /orders?dry=1", Body: `{"n": 1}`, Query: "SELECT *\nFROM orders", SQLite: "shop.db"},
				{Name: "home", HTTP: "GET /"},
			},
			Ignore: []Pattern{`v\d+`}, Intentional: map[string]string{"report": "Totals are now rounded."},
		}, c.Masters)
		assert.True(t, c.Boundaries[0].Ignore[0].Compile().MatchString("a\ntook 5\nb"))
	}
	assert.NoError(t, validate(t, boundariesSample))
}

func TestMistakesInBoundaries(t *testing.T) {
	const one = "boundaries: [{name: report, run: x}]\n"
	for text, want := range map[string]string{
		one + "intentional: {reprot: why}":                          `c.yaml:2: there is no boundary "reprot"; did you mean "report"?`,
		one + "intentional: {report: ' '}":                          `c.yaml:2: say why "report" is meant to change`,
		one + "intentional:\n  report:":                             `c.yaml:3: say why`,
		"intentional: {report: why}":                                "the contract has no boundaries",
		one + "ignore: ['(?<=a)b']":                                 "c.yaml:2: ignore[0] must be a regular expression",
		one + "ignore: ['']":                                        "ignore[0] is empty",
		"boundaries: [{name: a, run: x}, {name: a, run: y}]":        `the name "a" is taken`,
		"boundaries: [{name: a, run: ' '}]":                         "captures nothing",
		"boundaries: [{files: [out]}]":                              "nothing would write the files",
		"boundaries: [{http: 'http://localhost:8000/'}]":            "must be a path of the app's",
		"boundaries: [{http: FETCH /}]":                             "must be a path of the app's",
		"boundaries: [{http: /%zz}]":                                "must be a path of the app's",
		"boundaries: [{http: /, headers: {a b: c}}]":                "cannot be sent",
		"boundaries: [{run: x, body: y}]":                           "are for a boundary with http",
		"boundaries: [{query: q}]":                                  "needs one database",
		"boundaries: [{run: x, sqlite: a.db}]":                      "are for a boundary with a query",
		"boundaries: [{query: q, service: db}]":                     `sandbox.services has no "db"`,
		"boundaries: [{query: q, sqlite: a.db, client: psql}]":      "client is for",
		"boundaries: [" + strings.Repeat("{run: x}, ", 101) + "]\n": "the most is 100",
	} {
		_, err := read(t, text)
		assert.ErrorContains(t, err, want, text)
	}
}
