package text

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
)

func TestNothingCanDriveATerminal(t *testing.T) {
	for raw, want := range map[string]string{
		"\x1b[31mred\x1b[0m\r\n\ttab": "red\n\ttab",
		"\x1b]0;never ends\nnext":     "\nnext",
		"real\rfake\x07\u202e\xff":    "real\uFFFDfake\uFFFD\uFFFD\uFFFD",
		"\u009b2J":                    "\uFFFD2J",
	} {
		assert.Equal(t, want, Safe(raw), "%q", raw)
	}
	assert.Equal(t, "\uFFFD]0;hidden code", Inert("\x1b]0;hidden code"))
}

func TestBounds(t *testing.T) {
	assert.Equal(t, "é é…", Line(" é\n é é é", 4))
	assert.Equal(t, "é\n[... 6 bytes omitted ...]\né", Clip("ééééé", 6))
	assert.Equal(t, "a, b and 1 more", List([]string{"a", "b", "c"}, 2))
	for d, want := range map[time.Duration]string{time.Hour: "1h", 10 * time.Minute: "10m", 90 * time.Second: "1m30s", 1234 * time.Millisecond: "1.2s"} {
		assert.Equal(t, want, Duration(d))
	}
}

func TestNoCellIsAFormula(t *testing.T) {
	for given, want := range map[string]string{
		"fare-2": "fare-2", "=1+1": "'=1+1", "+1": "'+1", "-1": "'-1", "@SUM(A1)": "'@SUM(A1)", "＝1": "'＝1",
		"\t\r\n =1": "'=1", "\x1b[0m=1": "'=1", "\u200b=1": "'\u200b=1", "a;=1; b": "a;'=1; b", "a\n=1": "a =1",
	} {
		assert.Equal(t, want, Cell(given))
	}
}
