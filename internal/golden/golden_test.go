package golden

import (
	"flag"
	"fmt"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestMain(m *testing.M) {
	_, _ = flag.Set("rapid.seed", "1"), flag.Set("rapid.checks", "500")
	m.Run()
}

var noon = time.Date(2026, 3, 9, 12, 0, 0, 0, time.UTC)

// printed is a capture of a command that took a second.
func printed(at time.Time, stdout string) Capture {
	return Capture{[]Part{{Name: "stdout", Data: []byte(stdout)}, {Name: "the exit code", Data: []byte("0"), Exact: true, Aside: true}}, Window{at, at.Add(time.Second)}}
}

// learned is the master of what was printed at noon, and every two seconds after.
func learned(t require.TestingT, outputs ...string) *Master {
	var captures []Capture
	for i, output := range outputs {
		captures = append(captures, printed(noon.Add(time.Duration(2*i)*time.Second), output))
	}
	m, err := Learn(nil, captures...)
	require.NoError(t, err)
	return m
}

func TestWhatVariesIsMaskedAndNoMore(t *testing.T) {
	later := noon.Add(13*time.Hour + 30*time.Minute)
	for _, c := range []struct {
		a, b, golden string
		same, differ []string
	}{
		{"pid 7 total 10", "pid 31 total 10", "pid ‹number› total 10", []string{"pid 1234 total 10"}, []string{"pid 7 total 11", "pid none total 10", "pid ‹number› total 10", "pid 7 total 10\n"}},
		{"id 1\nid 7\n", "id 2\nid 7\n", "id ‹number›\nid 7\n", []string{"id 7\nid 7\n"}, []string{"id 1\nid 8\n", "id 7\nid 1\n", "id 7\n"}},
		{"took 1.5ms", "took 2ms", "took ‹duration›", []string{"took 900µs"}, []string{"took 12"}},
		{"read 12KB", "read 9KB", "read ‹number›KB", []string{"read 100KB"}, []string{"read 12MB"}},
		{"a   9 b  c", "a   8 b  c", "a   ‹number› b  c", []string{"a  10 b  c"}, []string{"a   9 b c"}},
		{"/tmp/k3x_a9zq/out.csv", "/tmp/p01mmwe2/out.csv", "/tmp/‹word›/out.csv", []string{"/tmp/_8aaqqw1/out.csv"}, []string{"/tmp/k3x_a9zq/out.tsv"}},
		{"ref req_8f3a11c0", "ref req_09bc77de", "ref req_‹hex›", []string{"ref req_12345678"}, []string{"ref job_8f3a11c0", "ref req_8f3a"}},
		{"key=aXbYcZd81kQwErTy", "key=Zk9qLmNbVcXzAsDf", "key=‹token›", []string{"key=aX-YcZd81k_wErTy"}, []string{"key=null"}},
		{"at 1773057600", "at 1773057602", "at ‹time›", []string{"at 1773106200"}, []string{"at 1773106200000"}},
		{`{"exp": 1773061200}`, `{"exp": 1773061202}`, `{"exp": ‹time›}`, []string{`{"exp": 1773109800}`}, []string{`{"exp": 1773113400}`}},
		{"t=1773057600.25,7", "t=1773057602.5,7", "t=‹time›,7", []string{"t=1773106200.125,7"}, []string{"t=1773106260.5,7"}},
		{"ms 1773057600250", "ms 1773057602500", "ms ‹time›", []string{"ms 1773106200001"}, []string{"ms 1773106260001", "ms 1773106200"}},
		{"id 1773057600", "id 4410057602", "id ‹number›", []string{"id 9000000001"}, nil},
		{"in 9 s; sum 10 by a1", "in 1 min 2 s; sum 10 by b2", "in ‹text› s; sum 10 by ‹word›", []string{"in 1 h 5 s; sum 10 by c3"}, []string{"in 9 s; sum 11 by a1"}},
		{"in 9 s sum 10 by a1", "in 1 min 2 s sum 10 by b2", "in ‹text› s sum 10 by ‹word›", []string{"in 1 h 5 s sum 10 by c3"}, []string{"in 9 s sum 11 by a1"}},
		{"say hello there now", "say bye now", "say ‹text› now", []string{"say a b c now"}, []string{"say bye later"}},
		{
			`{"id":"0b5c1e52-1111-4c1e-9a77-0123456789ab","n":[1,2]}`, `{"id":"7d00aa10-2222-4c1e-8b00-ba9876543210","n":[1,2]}`, `{"id":"‹uuid›","n":[1,2]}`,
			[]string{`{"id":"ffffffff-ffff-4fff-afff-ffffffffffff","n":[1,2]}`}, []string{`{"id":"7","n":[1,2]}`, `{"id":"ffffffff-ffff-4fff-afff-ffffffffffff","n":[2,1]}`},
		},

		{"on 2026-03-09T12:00:00Z", "on 2026-03-09T12:00:02Z", "on ‹time›Z", []string{"on 2026-03-10T01:30:00Z"}, []string{
			"on 2026-03-10 01:30:00Z", "on 2026-03-10T01:30:00.123Z", "on 2026-03-10T02:30:00Z", "on 2026-03-09T12:00:00Z",
		}},
		{"until Mon, 09 Mar 2026 13:00:00 GMT", "until Mon, 09 Mar 2026 13:00:02 GMT", "until ‹time› GMT", []string{"until Tue, 10 Mar 2026 02:30:00 GMT"}, []string{"until Tue, 10 Mar 2026 03:30:00 GMT"}},
		{"sale,12:00:00,42", "sale,12:00:02,42", "sale,‹time›,42", []string{"sale,01:30:01,42"}, []string{"sale,01:30:01,43"}},
		{"born 1999-01-01", "born 1980-05-17", "born ‹time›", []string{"born 2001-12-31"}, []string{"born 31/12/2001"}},

		{"Totals:\na 1\nb 2\nc 3\nDone.\n", "Totals:\nb 2\na 1\nc 3\nDone.\n", "", []string{"Totals:\nc 3\na 1\nb 2\nDone.\n"}, []string{
			"Totals:\na 2\nb 1\nc 3\nDone.\n", "Done.\na 1\nb 2\nc 3\nTotals:\n", "Totals:\na 1\na 1\nc 3\nDone.\n",
		}},
		{"job 1 in 3s\njob 2 in 8s\n", "job 2 in 4s\njob 1 in 5s\n", "job 1 in ‹duration›\njob 2 in ‹duration›\n", []string{"job 2 in 1s\njob 1 in 1s\n"}, []string{"job 1 in 1s\njob 3 in 1s\n"}},
		{"got {'a', 'b', 'c'}", "got {'b', 'a', 'c'}", "", []string{"got {'c', 'b', 'a'}"}, []string{"got {'a', 'b', 'd'}", "got {'a', 'b'}"}},
		{"{'x y', 'a', 'b'}", "{'a', 'x y', 'b'}", "", []string{"{'b', 'a', 'x y'}"}, []string{"{'y x', 'a', 'b'}"}},
		{"tags: a, b, c", "tags: c, a, b", "", []string{"tags: b, c, a"}, []string{"tags: a, b, b"}},
		{`[{"a":1,"b":2},{"a":3,"b":4}]`, `[{"a":3,"b":4},{"a":1,"b":2}]`, "", nil, []string{`[{"a":1,"b":4},{"a":3,"b":2}]`}},
		{"{\n \"a\": 1,\n \"b\": 2,\n \"c\": 3\n}\n", "{\n \"c\": 3,\n \"a\": 1,\n \"b\": 2\n}\n", "", []string{"{\n \"b\": 2,\n \"c\": 3,\n \"a\": 1\n}\n"}, []string{"{\n \"a\": 2,\n \"b\": 1,\n \"c\": 3\n}\n"}},

		{"retry 1\nok 5\n", "ok 5\n", "ok 5\n", []string{"retry 1\nretry 2\nok 5\n"}, []string{"retry 1\nok 6\n", "failed\nok 5\n"}},
		{"caf\xe9\r\n", "caf\xe9\r\n", "caf‹xe9›‹x0d›\n", nil, []string{"café\r\n", "caf\xe9\n", "caf\xe8\r\n", "caf‹xe9›\r\n"}},
	} {
		t.Run(c.a, func(t *testing.T) {
			m := learned(t, c.a, c.b)
			if c.golden == "" {
				c.golden = c.a
			}
			assert.Equal(t, c.golden, m.parts[0].text.String())
			assert.Equal(t, c.a != c.b, len(m.Masked()) > 0, "it says what it masks")
			for _, same := range c.same {
				assert.Empty(t, m.Compare(printed(later, same)), same)
			}
			for _, other := range c.differ {
				assert.NotEmpty(t, m.Compare(printed(later, other)), other)
			}
		})
	}
}

func TestADateIsHeldUntilTheOriginalMovesOnToo(t *testing.T) {
	eve := time.Date(2026, 12, 31, 23, 59, 0, 0, time.UTC)
	due := func(after time.Duration, days int) Capture {
		return printed(eve.Add(after), "due "+eve.Add(after).AddDate(0, 0, days).Format(time.DateOnly))
	}
	m, err := Learn(nil, due(0, 30), due(2*time.Second, 30))
	require.NoError(t, err)
	assert.NotEmpty(t, m.Compare(due(4*time.Second, 31)))

	m, err = Learn(nil, due(0, 30), due(2*time.Second, 30), due(6*time.Minute, 30))
	require.NoError(t, err)
	assert.Empty(t, m.Compare(due(5*time.Minute, 30)))
	assert.NotEmpty(t, m.Compare(due(5*time.Minute, 31)))
}

func TestIgnore(t *testing.T) {
	ignore := []*regexp.Regexp{regexp.MustCompile(`(?m)^DEBUG.*`), regexp.MustCompile(`\d*`)}
	m, err := Learn(ignore, printed(noon, "DEBUG a\r\nv1 ok\n"))
	require.NoError(t, err)
	assert.Empty(t, m.Compare(printed(noon, "v22 ok\nDEBUG b\nDEBUG c\n")))
	assert.NotEmpty(t, m.Compare(printed(noon, "v1 bad\n")))

	failed := printed(noon, "v1 ok\n")
	failed.Parts[1].Data = []byte("3")
	assert.Equal(t, []Change{{"the exit code", "0", "3"}}, m.Compare(failed))
}

func TestWhatCannotBeHeld(t *testing.T) {
	failed, more := printed(noon, "ok"), printed(noon, "ok")
	failed.Parts[1].Data, more.Parts = []byte("1"), append(more.Parts, Part{Name: "the file x"})
	for _, c := range []struct {
		a, b Capture
		says string
	}{
		{printed(noon, "12.5\n"), printed(noon, "7\n"), "all that it gives varies"},
		{printed(noon, "[2026-03-09T12:00:00Z]\n"), printed(noon, "[2026-03-09T12:00:01Z]\n"), "all that it gives varies"},
		{printed(noon, "secret\n"), printed(noon, "secret\n"), "or is ignored"},
		{printed(noon, "ok"), failed, "the exit code had `0`, and now has `1`"},
		{printed(noon, "zip\x00a"), printed(noon, "zip\x00b"), "nothing can be masked"},
		{printed(noon, "ok\na\nb\nc\nd\n"), printed(noon, "ok\n"), "4 kinds of line come and go"},
		{printed(noon, "ok"), more, "as many files"},
	} {
		_, err := Learn([]*regexp.Regexp{regexp.MustCompile("secret")}, c.a, c.b)
		require.ErrorContains(t, err, c.says)
	}
	for _, output := range []string{"", "[]\n", "\x00"} {
		assert.NotEmpty(t, learned(t, output, output).Compare(printed(noon, output+"1")), "%q is steady, and so is held", output)
	}
}

func TestPartsComeAndGoAndMayVaryInName(t *testing.T) {
	wrote := func(files ...string) (c Capture) {
		for _, name := range files {
			c.Parts = append(c.Parts, Part{Name: name, Data: []byte("rows")})
		}
		return c
	}
	m, err := Learn(nil, wrote("a.csv", "run-17.log"), wrote("a.csv", "run-52.log"))
	require.NoError(t, err)
	assert.Empty(t, m.Compare(wrote("a.csv", "run-3.log")))
	changes := m.Compare(wrote("b.csv", "run-3.log"))
	require.Len(t, changes, 2)
	assert.Equal(t, []string{"a.csv is gone", "b.csv is new"}, []string{changes[0].Brief(), changes[1].Brief()})
}

func TestAFloodDiffersAndIsNotTakenApart(t *testing.T) {
	changes := learned(t, "pid 1\n", "pid 2\n").Compare(printed(noon, "pid 3\n"+strings.Repeat("\n", 1<<20)))
	require.Len(t, changes, 1)
	assert.Less(t, len(changes[0].New), 100<<10)
	assert.Regexp(t, `‹and \d+ more bytes›$`, changes[0].New)
}

func TestRowsInNoOrder(t *testing.T) {
	rows := func(s string) Capture {
		return Capture{Parts: []Part{{Name: "the rows", Data: []byte(s), Unordered: true}}}
	}
	m, err := Learn(nil, rows("ann,1\nbob,2\nbob,2\n"))
	require.NoError(t, err)
	assert.Empty(t, m.Compare(rows("bob,2\nann,1\nbob,2\n")))
	assert.NotEmpty(t, m.Compare(rows("bob,2\nann,1\nann,1\n")))
	assert.Equal(t, "the rows lost `bob,2`", m.Compare(rows("bob,2\nann,1\n"))[0].Brief())
}

func TestAChangeIsShownWhereItIs(t *testing.T) {
	long := func(pid, price int) string {
		return fmt.Sprintf(`{"pid": %d, "items": [%s{"price": %d}]}`, pid, strings.Repeat(`{"price": 1}, `, 500), price)
	}
	for _, c := range []struct{ a, b, now, brief string }{
		{long(1, 5), long(2, 5), long(3, 6), "stdout had `…, {\"price\": 1}, {\"price\": 1}, {\"price\": 5}]}`, and now has `…, {\"price\": 1}, {\"price\": 1}, {\"price\": 6}]}`"},
		{"pid 1\nend\n", "pid 2\nend\n", "hello\npid 3\nend\n", "stdout gained `hello`"},
		{"a b\n", "a b\n", "a  b \n", "stdout had `a·b`, and now has `a··b·`"},
		{"a\n", "a\n", "a", "stdout had `a`, and now has `a‹no newline›`"},
		{"a\n", "a\n", "\x1b[2Ja\n", "stdout had `a`, and now has `‹x1b›[2Ja`"},
	} {
		changes := learned(t, c.a, c.b).Compare(printed(noon, c.now))
		require.Len(t, changes, 1)
		assert.Equal(t, c.brief, changes[0].Brief())
	}
	change := learned(t, "pid 1\ntotal 10\nend\n", "pid 2\ntotal 10\nend\n").Compare(printed(noon, "pid 3\ntotal 11\nend\n"))[0]
	assert.Equal(t, "@@ stdout\n pid ‹number›\n-total 10\n+total 11\n end\n", change.Diff())
}
