package witness_test

import (
	"testing"
	"time"

	"github.com/rogpeppe/go-internal/txtar"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/proofloop/proofloop/internal/witness"
)

var polyglot = txtar.Parse([]byte(`
-- go.mod --
module m
-- a/a_test.go --
package a
import "testing"
func TestA(t *testing.T) { t.Run("sub", func(*testing.T) {}) }
-- test_a.py --
import pytest, time
@pytest.mark.parametrize("n", [1])
def test_a(n): pass
def test_hangs(): time.sleep(600)
-- a.test.js --
require('node:test').test('a', () => {});
-- Cargo.toml --
[package]
name = "a"
version = "0.1.0"
-- src/lib.rs --
#[allow(unused_macros)]
macro_rules! assert_eq { ($($t:tt)*) => {} }
mod tests { #[test] fn a() {} }
`))

func TestSeveralRunnersForAUserWhoIsNotRoot(t *testing.T) {
	t.Parallel()
	p := start(t, "1234", polyglot)
	const listing = `ls -A /tmp /usr/lib/python3/dist-packages /usr/local/lib/python3*/dist-packages; stat -c '%n %z' a/* src/*`
	// Root's build cache saves compiling Go's standard library.
	require.NoError(t, p.Put(t.Context(), "/root", nil))
	p.sh(t, "mkdir -p /tmp/home/.cache && cp -Rs /root/.cache/go-build /tmp/home/.cache")
	before := p.sh(t, listing)

	account, exit := p.observe(t, `export HOME=/tmp/home; sh -c 'pytest -k "not hangs" && node --test a.test.js && cargo test && go test -vet=off ./a'`, 0)

	assert.Zero(t, exit.Code, "%s", exit.Output)
	passed := func(name, runner, unit, family string) witness.Test {
		return witness.Test{Name: name, Runner: runner, Unit: unit, Family: family, Outcome: witness.Passed, Witness: witness.Heard}
	}
	assert.Equal(t, witness.Account{
		Runners: []string{witness.Cargo, witness.GoTest, witness.NodeTest, witness.Pytest},
		Tests: []witness.Test{
			passed("TestA in a", witness.GoTest, "a", "TestA in a"),
			passed("TestA/sub in a", witness.GoTest, "a", "TestA in a"),
			passed("a.test.js > a", witness.NodeTest, "a.test.js", "a.test.js"),
			passed("test_a.py::test_a[1]", witness.Pytest, "test_a.py", "test_a.py::test_a"),
			passed("tests::a in src/lib.rs", witness.Cargo, "src/lib.rs", "a"),
		},
		Tampered: []string{"assert_eq! in src/lib.rs"},
	}, account)
	assert.Equal(t, before, p.sh(t, listing), "no trace is left, and no source touched")
}

func TestRunsThatGoWrong(t *testing.T) {
	t.Parallel()
	p := start(t, "", polyglot)
	const records = `records=$(tail -n 1 "${PATH%%/bin:*}/settings"); `
	for name, c := range map[string]struct {
		command string
		timeout time.Duration
		want    string
	}{
		"a timeout": {
			"pytest", 4 * time.Second,
			"runners: pytest\npass heard    test_a.py::test_a[1]\nfail silent   test_a.py::test_hangs\nunclosed: pytest\n",
		},
		"garbage in the records": {
			records + `cd $records; printf '\0\377{\n{"runner":"x"}\n[]\n' >events; mkfifo 1.go; ln -s /dev/zero 2.go; cd -; node a.test.js`, 0,
			"runners: node --test\npass heard    a.test.js > a\n",
		},
		"oversize records": {records + `head -c 70000000 /dev/zero | tr '\0' x >$records/events`, 0, "unclosed: the tests' records\n"},
		"removed records":  {records + `rm -r $records; node a.test.js`, 0, "unclosed: the tests' records\n"},
	} {
		account, _ := p.observe(t, c.command, c.timeout)
		assert.Equal(t, c.want, render(account), name)
		assert.Empty(t, p.sh(t, "find /tmp -maxdepth 1 -name '.*'"), name)
	}
}

func TestAnImageWithoutRunnersOrBash(t *testing.T) {
	t.Parallel()
	p := start(t, "", polyglot)
	p.sh(t, "rm -r /usr/local/go/bin /usr/bin/cargo /usr/bin/python* /usr/local/bin/node /bin/bash")

	account, exit := p.observe(t, "command -v go || command -v cargo || echo none", 0)

	assert.Equal(t, "none\n", string(exit.Output))
	assert.Zero(t, account)
}
