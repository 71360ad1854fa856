package contract

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"path"
	"strconv"
	"strings"
	"time"

	"github.com/bmatcuk/doublestar/v4"
	"github.com/docker/go-units"

	"github.com/proofloop/proofloop/internal/egress"
	"github.com/proofloop/proofloop/internal/money"
)

// scalar is a value that reads itself from the text that was typed. YAML's own guess at a type
// never decides, so 3.10 stays 3.10 and 1.5 attempts is an error.
type scalar interface{ set(text string) error }

// Count is a whole number above zero.
type Count int

// maxCount is there because more attempts would outgrow one workflow's history.
const maxCount = 200

func (c *Count) set(text string) error { return setCount(c, text, maxCount) }

func setCount[T ~int](into *T, text string, most int) error {
	n, err := strconv.Atoi(text)
	if err != nil || n < 1 || n > most {
		return fmt.Errorf("must be a whole number from 1 to %d, not %q", most, text)
	}
	*into = T(n)
	return nil
}

// Amount is a whole number from zero up.
type Amount int

func (a *Amount) set(text string) error {
	n, err := strconv.ParseUint(text, 10, 31)
	if *a = Amount(n); err != nil {
		return fmt.Errorf("must be a whole number from 0 up, not %q", text)
	}
	return nil
}

// Tokens is a number of them above zero. It may be written 2_000_000, 500k or 2m.
type Tokens int64

func (t *Tokens) set(text string) error {
	const most = 1e12
	digits, unit := strings.ToLower(strings.ReplaceAll(text, "_", "")), 1.0
	for suffix, factor := range map[string]float64{"k": 1e3, "m": 1e6} {
		if rest, ok := strings.CutSuffix(strings.ToLower(text), suffix); ok {
			digits, unit = rest, factor
		}
	}
	n, err := strconv.ParseFloat(digits, 64)
	if n *= unit; err != nil || !(n >= 1 && n <= most) || unit == 1 && strings.Contains(digits, ".") {
		return fmt.Errorf("must be a whole number above zero, such as 200000, 500k or 2m, not %q", text)
	}
	*t = Tokens(math.Round(n))
	return nil
}

// Switch is true or false.
type Switch bool

func (s *Switch) set(text string) error {
	on, ok := parseSwitch(text)
	if *s = Switch(on || strings.EqualFold(text, "yes")); !ok && !bool(*s) {
		return fmt.Errorf("must be true or false, not %q", text)
	}
	return nil
}

// Host is a host that a sandbox may reach.
type Host egress.Host

func (h *Host) set(text string) error {
	host, err := egress.ParseHost(text)
	*h = Host(host)
	return err
}

func (h Host) local() bool { return egress.Host(h).Local() }

// Number is a number of CPUs.
type Number float64

func (n *Number) set(text string) error {
	f, err := strconv.ParseFloat(text, 64)
	if err != nil || !(f >= 0.01 && f <= 1024) {
		return fmt.Errorf("must be a number from 0.01 to 1024, not %q", text)
	}
	*n = Number(f)
	return nil
}

// Dollars is an amount from zero up.
type Dollars money.USD

func (d *Dollars) set(text string) error {
	usd, err := money.Parse(text)
	*d = Dollars(usd)
	return err
}

// Duration is a time above zero, with its unit.
type Duration time.Duration

func (d *Duration) set(text string) error {
	const most = 30 * 24 * time.Hour
	parsed, err := time.ParseDuration(strings.ToLower(strings.ReplaceAll(text, " ", "")))
	if err != nil || parsed <= 0 || parsed > most {
		return fmt.Errorf("must be a time with a unit, such as 90s, 10m or 1h30m, above zero and at most 720h, not %q", text)
	}
	*d = Duration(parsed)
	return nil
}

// Or is d, or fallback where it was left out.
func (d Duration) Or(fallback time.Duration) time.Duration { return cmp.Or(time.Duration(d), fallback) }

// Bytes is an amount of memory.
type Bytes int64

func (b *Bytes) set(text string) error {
	const least = 32 << 20 // the guest and a shell
	n, err := units.RAMInBytes(text)
	if err != nil || n < least {
		return fmt.Errorf("must be a size of at least 32m, such as 512m or 4g, not %q", text)
	}
	*b = Bytes(n)
	return nil
}

// Glob matches paths, and everything under a folder that it matches.
type Glob string

func (g *Glob) set(text string) error {
	clean := path.Clean(strings.TrimPrefix(text, "/"))
	switch {
	case strings.Contains(text, `\`):
		return fmt.Errorf("must separate folders with /, not as in %s", text)
	case text == "", strings.HasPrefix(clean+"/", "../"), !doublestar.ValidatePattern(clean):
		return fmt.Errorf("must be a pattern of paths in the repo, such as migrations/**, not %q", text)
	}
	if !strings.Contains(strings.TrimSuffix(text, "/"), "/") && clean != "." {
		clean = "**/" + clean // as in .gitignore, a bare name matches at any depth
	}
	*g = Glob(clean)
	return nil
}

// Match reports whether the pattern covers a path.
func (g Glob) Match(name string) bool {
	return doublestar.MatchUnvalidated(string(g), name) || doublestar.MatchUnvalidated(path.Join(string(g), "**"), name)
}

func (s *Suite) set(text string) error {
	if strings.TrimSpace(text) == "" {
		return errors.New("must be a command, or false")
	}
	on, isSwitch := parseSwitch(text)
	if s.Off = isSwitch && !on; !isSwitch {
		s.Run = text
	}
	return nil
}

func (g *Gate) set(text string) error {
	on, isSwitch := parseSwitch(text)
	if g.Off = !on; !isSwitch {
		return fmt.Errorf("must be true, false or {timeout: 1m}, not %q", text)
	}
	return nil
}

func parseSwitch(text string) (on, ok bool) {
	on, ok = map[string]bool{"true": true, "on": true, "false": false, "off": false, "no": false, "none": false}[strings.ToLower(text)]
	return on, ok
}
