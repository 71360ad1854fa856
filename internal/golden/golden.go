// Package golden learns from several captures of one program which of its output varies by itself,
// and compares a further capture with all the rest. It is pure.
//
// It masks only what it has seen vary, and then by kind: where there was a number there must be a
// number. So it errs towards a difference, which more captures of the original can explain.
package golden

import (
	"bytes"
	"crypto/sha256"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"
)

// Capture is what one run of a program gave.
type Capture struct {
	Parts []Part `json:"parts"`
	Window
}

// Window holds every moment at which the program can have read the clock.
type Window struct {
	Began time.Time `json:"began"`
	Ended time.Time `json:"ended"`
}

// Part is one stream, file or code of a capture. Its name may vary, as a file's does.
type Part struct {
	Name string `json:"name"`
	Data []byte `json:"data"`
	// Exact means that nothing in it is masked or ignored. So it is with any data that holds a NUL.
	Exact bool `json:"exact,omitempty"`
	// Aside means that it is compared, but is not what the program was run for.
	Aside bool `json:"aside,omitempty"`
	// Unordered means that the order of its lines says nothing.
	Unordered bool `json:"unordered,omitempty"`
}

func (p Part) binary() bool { return bytes.IndexByte(p.Data, 0) >= 0 }

// text is the part as it is compared.
func (p Part) text(ignore []*regexp.Regexp) string {
	switch {
	case p.binary():
		return fmt.Sprintf("‹%d bytes with the SHA-256 %x›", len(p.Data), sha256.Sum256(p.Data))
	case p.Exact:
		return escape(string(p.Data))
	default:
		return escape(without(ignore, string(p.Data)))
	}
}

// Master is what every capture of a program has in common.
type Master struct {
	ignore []*regexp.Regexp
	parts  []heldPart
}

type heldPart struct {
	name, text mask
	fleeting   fleeting
	shuffled   bool // something in it came in more than one order
}

// ErrAllNoise means that nothing is left to compare.
var ErrAllNoise = errors.New("all that it gives varies by itself, or is ignored")

// Learn makes a master of one capture or more. An error says why they cannot hold a program to anything.
func Learn(ignore []*regexp.Regexp, captures ...Capture) (*Master, error) {
	names := make([][]string, len(captures))
	for k, c := range captures {
		for _, part := range c.Parts {
			names[k] = append(names[k], escape(part.Name))
		}
		if len(names[k]) != len(names[0]) {
			return nil, errors.New("it does not write as many files each time")
		}
	}
	m, orders := &Master{ignore: ignore}, align(names).orders
	var spoke, said bool
	for i, first := range captures[0].Parts {
		parts, windows := make([]Part, len(captures)), make([]Window, len(captures))
		for k, c := range captures {
			parts[k], windows[k] = c.Parts[orders[k][i]], c.Window
		}
		held, err := m.learnPart(parts, windows)
		if err != nil {
			return nil, err
		}
		if m.parts = append(m.parts, held); !first.Aside {
			spoke = spoke || slices.ContainsFunc(parts, func(p Part) bool { return len(p.Data) > 0 })
			said = said || saysSomething(held.text.String()) || len(first.Data) > 0 && held.text.String() == first.text(nil)
		}
	}
	if spoke && !said {
		return nil, ErrAllNoise
	}
	return m, nil
}

func (m *Master) learnPart(parts []Part, windows []Window) (held heldPart, err error) {
	names, texts := make([]string, len(parts)), make([]string, len(parts))
	for k, part := range parts {
		names[k], texts[k] = escape(part.Name), part.text(m.ignore)
		if texts[k] != texts[0] && (part.Exact || part.binary() || parts[0].binary()) {
			return held, fmt.Errorf("it varies by itself where nothing can be masked: %s", Change{names[0], texts[0], texts[k]}.Brief())
		}
	}
	if held.fleeting, err = findFleeting(texts); err != nil {
		return held, fmt.Errorf("in %s, %w", names[0], err)
	}
	for k := range texts {
		texts[k] = held.fleeting.drop(texts[k])
	}
	l := learner{windows: windows}
	held.name, held.text = l.learn(names), l.learnWhole(texts, parts[0].Unordered)
	held.shuffled = l.shuffled && !parts[0].Unordered
	return held, nil
}

// Compare gives the parts of a capture that differ from the master in more than what varies by itself.
func (m *Master) Compare(c Capture) (changes []Change) {
	unmatched := slices.Clone(c.Parts)
	for _, held := range m.parts {
		name, old := held.name.String(), held.text.String()
		i := slices.IndexFunc(unmatched, func(p Part) bool { return fits(held.name, escape(p.Name), c.Window) })
		if i < 0 {
			changes = append(changes, Change{name, old, absent})
			continue
		}
		now, whole := bounded(unmatched[i].text(m.ignore), old)
		if whole {
			now = held.text.settle(held.fleeting.drop(now), c.Window)
		}
		if now != old {
			changes = append(changes, Change{name, old, now})
		}
		unmatched = slices.Delete(unmatched, i, i+1)
	}
	for _, part := range unmatched {
		now, _ := bounded(part.text(m.ignore), "")
		changes = append(changes, Change{escape(part.Name), absent, now})
	}
	return changes
}

// bounded cuts short a text that has grown far beyond the old one. It differs in any case, and so a
// hostile program cannot make much more work than the original did.
func bounded(now, old string) (_ string, whole bool) {
	most := 16*len(old) + 64<<10
	if len(now) <= most {
		return now, true
	}
	return fmt.Sprintf("%s‹and %d more bytes›", strings.ToValidUTF8(now[:most], ""), len(now)-most), false
}

// Masked says in what ways the master lets a capture differ, a phrase for each.
func (m *Master) Masked() (ways []string) {
	for _, held := range m.parts {
		name, golden := held.name.String(), held.text.String()
		if _, isLiteral := held.name.(literal); !isLiteral {
			ways = append(ways, "the name of "+name)
		}
		if holes := placeholder.FindAllStringIndex(golden, -1); len(holes) > 0 {
			ways = append(ways, fmt.Sprintf("%d of the values in %s, as in `%s`", len(holes), name, lineAround(golden, holes[0][0])))
		}
		if held.shuffled {
			ways = append(ways, "the order of a list in "+name)
		}
		if like := held.fleeting.example; like != "" {
			ways = append(ways, fmt.Sprintf("lines of %s like `%s`, which come and go", name, lineAround(like, 0)))
		}
	}
	return ways
}

// String is the master in full, with a placeholder such as ‹time› for each thing that varies.
func (m *Master) String() string {
	var b strings.Builder
	for _, held := range m.parts {
		if golden := held.text.String(); golden != "" {
			fmt.Fprintf(&b, "@@ %s\n%s\n", held.name, strings.TrimSuffix(golden, "\n"))
		}
	}
	return b.String()
}
