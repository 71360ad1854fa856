package witness_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/proofloop/proofloop/internal/tree"
	"github.com/proofloop/proofloop/internal/witness"
)

func readJUnit(report string) (witness.Account, error) {
	return witness.ReadJUnit(tree.Files{{Path: "report.xml", Mode: tree.Regular, Content: []byte(report)}})
}

func TestJUnitDialects(t *testing.T) {
	utf16 := "\xff\xfe"
	for _, c := range `<?xml version="1.0" encoding="UTF-16"?><testsuite><testcase name="é"/></testsuite>` {
		utf16 += string([]byte{byte(c), 0})
	}
	for name, c := range map[string]struct{ report, want string }{
		"pytest": {
			`<testsuites><testsuite name="pytest"><testcase classname="t" name="a[1]"/><testcase classname="t" name="b"><skipped/></testcase>
			<testcase classname="" name="tests.bad"><error message="collection failure"/></testcase></testsuite></testsuites>`,
			"pass unplaced t::a[1]\nskip unplaced t::b\nbroken: tests.bad\n",
		},
		"surefire, with a pass on the second try": {
			`<testsuite name="A"><properties/><testcase classname="A" name="a"><flakyFailure/></testcase><testcase classname="A" name="b"><error/></testcase></testsuite>`,
			"pass unplaced A::a\nfail unplaced A::b\n",
		},
		"node, with nested suites": {
			`<testsuites><testcase classname="test" name="a"/><testsuite name="x"><testsuite name="y"><testcase classname="test" name="a"><failure/></testcase></testsuite></testsuite></testsuites>`,
			"pass unplaced a\nfail unplaced x > y::a\n",
		},
		"jest-junit, with colours": {
			"<testsuites><testsuite name=\"s\"><testcase classname=\"s a\" name=\"s a\"><failure>\x1b[31m</failure></testcase></testsuite></testsuites>",
			"fail unplaced s::s a\n",
		},
		"the worse of two runs": {`<testsuite><testcase name="a"><failure/></testcase><testcase name="a"/></testsuite>`, "fail unplaced a\n"},
		"a status":              {`<testsuite><testcase name="a" status="notrun"/></testsuite>`, "skip unplaced a\n"},
		"no tests":              {`<testsuites/>`, ""},
		"a byte order mark":     {"\ufeff<testsuite><testcase name=\"é\"/></testsuite>", "pass unplaced é\n"},
		"Latin-1":               {"<?xml version=\"1.0\" encoding=\"ISO-8859-1\"?><testsuite><testcase name=\"\xe9\"/></testsuite>", "pass unplaced é\n"},
		"UTF-16":                {utf16, "pass unplaced é\n"},
	} {
		account, err := readJUnit(c.report)
		require.NoError(t, err, name)
		assert.Equal(t, "runners: JUnit XML\n"+c.want, render(account), name)
	}
}

func TestMalformedJUnit(t *testing.T) {
	for _, report := range []string{"", "ok", `<testsuite><testcase name="a"/>`, "<html/>", "<testsuite/><testsuite/>"} {
		_, err := readJUnit(report)
		assert.ErrorContains(t, err, "report.xml", report)
	}
}
