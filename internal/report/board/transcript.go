package board

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/proofloop/proofloop/internal/atif"
	"github.com/proofloop/proofloop/internal/text"
	"github.com/proofloop/proofloop/internal/trial"
)

// Of one entry, in bytes.
const (
	mostText  = 32 << 10
	leastText = 400
	entryCost = 250 // its title and its markup
	titleRoom = 120
)

// chapter is one run of an agent, or a repo task's grader.
type chapter struct {
	Step    *trial.Step // nil: the grader
	Earlier int         // steps before it that are not shown
	Entries []entry
}

// entry is something that was said, called or printed, or the page's own remark in its place.
type entry struct {
	Kind, Title, Text string
	Open              bool
	Remark            string
}

func entriesOf(t atif.Trajectory) (all []entry) {
	inherited := 0
	for _, step := range t.Steps {
		if step.Copied {
			inherited++
			continue
		}
		if strings.TrimSpace(step.Message) != "" {
			all = append(all, message(step.Source, step.Message))
		}
		results := map[string]string{}
		for _, result := range step.Observation.Results {
			results[result.Call] = result.Content
		}
		for _, call := range step.Calls {
			first, rest := arguments(call.Arguments)
			all = append(all, entry{
				Kind: "tool", Title: text.Line(text.Line(call.Name, 40)+" "+first, titleRoom),
				Text: rest + "\n" + cmp.Or(results[call.ID], "(no output)"),
			})
		}
	}
	if inherited > 0 {
		all = slices.Insert(all, 0, entry{Remark: "It went on from " + text.Count(inherited, "turn") + " of an earlier attempt."})
	}
	return all
}

func message(source, said string) entry {
	switch source {
	case "system":
		return entry{Kind: "system", Title: text.Line(said, titleRoom), Text: said}
	case "user":
		return entry{Kind: "prompt", Title: text.Line(said, titleRoom), Text: said}
	default:
		return entry{Kind: "say", Text: said}
	}
}

// arguments gives a call's first argument, and all of them a line each: JSON's escapes hide a patch.
func arguments(object []byte) (first, all string) {
	var lines strings.Builder
	gjson.ParseBytes(object).ForEach(func(key, value gjson.Result) bool {
		first = cmp.Or(first, value.String())
		fmt.Fprintf(&lines, "%s: %s\n", key.String(), value.String())
		return true
	})
	return first, lines.String()
}

// fit makes a trial's entries safe and about as long as room, and reports whether it had to cut any.
// It cuts the longest first. Of too many, it drops those in the middle: a chapter begins with what was
// asked, and ends with what came of it.
func fit(chapters []*chapter, room int) (cut bool) {
	counts := make([]int, len(chapters))
	for i, c := range chapters {
		counts[i] = len(c.Entries)
	}
	most := max(3, level(counts, room/(entryCost+leastText)))
	var sizes []int
	for _, c := range chapters {
		if extra := len(c.Entries) - most; extra > 0 {
			remark := entry{Remark: text.Count(extra, "more item") + " did not fit on the page."}
			c.Entries, cut = slices.Replace(c.Entries, most/3, most/3+extra, remark), true
		}
		for _, e := range c.Entries {
			sizes, room = append(sizes, len(e.Text)), room-entryCost
		}
		cut = cut || c.Earlier > 0
	}
	longest := min(max(level(sizes, room), leastText), mostText)
	for _, c := range chapters {
		for i, e := range c.Entries {
			c.Entries[i].Text = strings.Trim(text.Safe(text.Clip(e.Text, longest)), "\n")
			cut = cut || len(e.Text) > longest
		}
	}
	return cut
}

// level is the highest limit under which the sizes, each cut to it, add up to no more than room.
func level(sizes []int, room int) (limit int) {
	for i, size := range slices.Sorted(slices.Values(sizes)) {
		if limit = room / (len(sizes) - i); size > limit {
			break
		}
		room -= size
	}
	return limit
}
