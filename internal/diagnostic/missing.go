package diagnostic

import (
	"cmp"
	"regexp"
	"strings"

	"github.com/proofloop/proofloop/internal/text"
)

// Absence is a kind of thing that a check can fail for want of.
type Absence int

// The absences.
const (
	Module   Absence = iota + 1 // that Name is
	Download                    // of dependencies, which a check cannot make
	Server                      // on loopback; Name is the usual one on its port, if there is one
	Network
)

// Missing is something that a check looked for and did not find.
type Missing struct {
	Absence
	Name string
	Line string // that says so
	// Alone means that nothing in the output points to another cause.
	Alone bool
}

var (
	absences = []struct {
		Absence
		pattern *regexp.Regexp
	}{
		{Download, regexp.MustCompile(`(?:proxy\.golang\.org|index\.crates\.io|repo\.maven\.apache\.org|registry\.npmjs\.org).*(?:dial tcp|[Rr]esolve|EAI_AGAIN|ENOTFOUND)` +
			`|Could not transfer artifact|failed to download from .https://index\.crates\.io`)},
		{Module, regexp.MustCompile(`No module named '?([\w.]+)|Cannot find (?:module|package) '([^./'][^']*)'|no required module provides package ([^\s;]+)`)},
		{Server, regexp.MustCompile(`(?i)connection refused|ECONNREFUSED|Is the server running|Can't connect to (local )?MySQL`)},
		{Network, regexp.MustCompile(`Temporary failure in name resolution|Name or service not known|ENOTFOUND|EAI_AGAIN|dial tcp: lookup |[Nn]etwork is unreachable|Could not resolve host`)},
	}
	serverPort = regexp.MustCompile(`(?:[:.]|port[ =]|', )(5432|3306|6379|27017|5672|9092|11211)\b`)
	servers    = map[string]string{"5432": "PostgreSQL", "3306": "MySQL", "6379": "Redis", "27017": "MongoDB", "5672": "RabbitMQ", "9092": "Kafka", "11211": "Memcached"}
	assertion  = regexp.MustCompile(`(?m)AssertionError|^E +assert |ERR_ASSERTION|expect\(received\)|Not equal:|assertion .*failed`)
)

// FindMissing reads the output of a failed check for the first thing that it lacked.
func FindMissing(output []byte) (missing Missing, found bool) {
	safe := text.Safe(string(output))
	for _, absence := range absences {
		lines := 0
		for line := range strings.Lines(safe) {
			m := absence.pattern.FindStringSubmatch(line)
			if m == nil {
				continue
			}
			name := cmp.Or(m[1:]...)
			if port := serverPort.FindStringSubmatch(line); absence.Absence == Server {
				if name = ""; port != nil {
					name = servers[port[1]]
				}
			}
			if lines++; lines == 1 || missing.Name == "" && name != "" {
				missing = Missing{Absence: absence.Absence, Name: name, Line: text.Line(line, 200)}
			}
		}
		if lines > 0 {
			missing.Alone = lines >= len(Read(output).Failed) && !assertion.MatchString(safe)
			return missing, true
		}
	}
	return missing, false
}
