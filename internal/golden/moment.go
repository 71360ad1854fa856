package golden

import (
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"
)

// layouts are the usual ways to print a time, each before any that it starts with. A zone that
// follows is a token of its own. Any other time is masked number by number.
var layouts = []string{
	"2006-01-02T15:04:05", "2006-01-02 15:04:05", "2006/01/02 15:04:05", "2006-01-02T15:04", "2006-01-02 15:04", "2006-01-02", "2006/01/02",
	"Mon, 02 Jan 2006 15:04:05", "Mon, 02-Jan-2006 15:04:05", "Mon Jan _2 15:04:05 UTC 2006", "Mon Jan _2 15:04:05 2006", "Mon Jan 02 2006 15:04:05",
	"02/Jan/2006:15:04:05", "02/Jan/2006 15:04:05", "15:04:05", "15:04",
}

func momentPattern() string {
	const two, name = `\d\d`, `[A-Z][a-z][a-z]`
	return strings.NewReplacer(
		"2006", `\d{4}`, "01", two, "02", two, "_2", `[ \d]\d`, "15", two, "04", two, "05", two+`(\.\d+)?`, "Mon", name, "Jan", name,
	).Replace(strings.Join(layouts, "|"))
}

func isWeekday(word string) bool {
	return slices.Contains([]string{"Mon", "Tue", "Wed", "Thu", "Fri", "Sat", "Sun"}, word)
}

// slack allows for a time that is rounded, and for the drift between two machines' clocks.
const slack = 2 * time.Second

// moment masks a time as a whole, though only its seconds were seen to vary. It holds the layout.
// If the time kept its distance from the clock, as a time of expiry does, it holds that too.
type moment struct {
	layout   string
	fraction []bool // whether each capture had one
	lead     interval
}

// interval is how far ahead of the clock a time may be. It is empty for one that does not follow the clock.
type interval struct{ least, most time.Duration }

func (a interval) meet(b interval) interval {
	return interval{max(a.least, b.least), min(a.most, b.most)}
}

func (a interval) empty() bool { return a.least > a.most }

func (l *learner) learnMoment(texts []string) (m moment, ok bool) {
	i := slices.IndexFunc(layouts, func(layout string) bool {
		_, err := time.Parse(layout, texts[0])
		return err == nil
	})
	if i < 0 {
		return m, false
	}
	m.layout = layouts[i]
	for k, text := range texts {
		lead, ok := m.leadOf(text, l.windows[k])
		if !ok {
			return m, false
		}
		if k > 0 {
			lead = lead.meet(m.lead)
		}
		m.lead, m.fraction = lead, append(m.fraction, strings.Contains(text, "."))
	}
	return m, true
}

func (m moment) leadOf(text string, w Window) (lead interval, ok bool) {
	const day = 24 * time.Hour
	t, err := time.Parse(m.layout, text)
	if !strings.Contains(m.layout, "2006") { // a time of day is on whichever day suits what is known
		sinceMidnight := t.Sub(t.Truncate(day))
		t = w.Began.Add(m.lead.least - sinceMidnight).Round(day).Add(sinceMidnight)
	}
	grain := day
	if strings.Contains(m.layout, "05") {
		grain = time.Second
	} else if strings.Contains(m.layout, "04") {
		grain = time.Minute
	}
	return interval{t.Sub(w.Ended), t.Add(grain).Sub(w.Began)}, err == nil
}

func (m moment) String() string { return "‹time›" }

func (m moment) settle(s string, w Window) string {
	lead, ok := m.leadOf(s, Window{w.Began.Add(-slack), w.Ended.Add(slack)})
	if ok && slices.Contains(m.fraction, strings.Contains(s, ".")) && (m.lead.empty() || !m.lead.meet(lead).empty()) {
		return m.String()
	}
	return s
}

// epoch masks a count of seconds or milliseconds since 1970 that keeps its distance from the clock, and holds that distance.
type epoch struct {
	digits int // before any fraction
	lead   interval
}

var epochPattern = regexp.MustCompile(`^(\d{10}|\d{13})(\.\d+)?$`)

func (l *learner) learnEpoch(texts []string) (e epoch, ok bool) {
	whole, _, _ := strings.Cut(texts[0], ".")
	e = epoch{len(whole), interval{math.MinInt64, math.MaxInt64}}
	for k, text := range texts {
		lead, ok := e.leadOf(text, l.windows[k])
		if e.lead = e.lead.meet(lead); !ok || e.lead.empty() {
			return e, false
		}
	}
	return e, true
}

func (e epoch) leadOf(text string, w Window) (lead interval, ok bool) {
	match := epochPattern.FindStringSubmatch(text)
	if match == nil || len(match[1]) != e.digits {
		return lead, false
	}
	seconds, err := strconv.ParseInt(match[1][:10], 10, 64)
	t := time.Unix(seconds, 0)
	return interval{t.Sub(w.Ended), t.Add(time.Second).Sub(w.Began)}, err == nil
}

func (e epoch) String() string { return "‹time›" }

func (e epoch) settle(s string, w Window) string {
	if lead, ok := e.leadOf(s, Window{w.Began.Add(-slack), w.Ended.Add(slack)}); ok && !e.lead.meet(lead).empty() {
		return e.String()
	}
	return s
}
