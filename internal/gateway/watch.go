package gateway

import (
	"cmp"
	"slices"
	"strings"

	"github.com/tidwall/gjson"
)

// Watch is what to look for in a trial of an optimisation. An agent's own transcript could leave out
// either. The zero Watch looks for nothing.
type Watch struct {
	Prompt   string
	Canaries []string
}

// watchRequest notes what a call is about to show to the model. The entry for its sending keeps that.
func (c *call) watchRequest() {
	if c.Watch.Prompt == "" {
		return
	}
	l := lookout{canaries: c.Watch.Canaries}
	var opening []string
	for _, m := range c.body {
		texts(m.value, "", 0, func(_, text string) { l.search(text) })
		for _, part := range prelude(m) {
			texts(part, "", 0, func(_, text string) { opening = append(opening, strings.Fields(text)...) })
		}
	}
	c.Ledger.showing(strings.Contains(strings.Join(opening, " "), strings.Join(strings.Fields(c.Watch.Prompt), " ")), l.found)
}

// prelude is what a field of a request tells the model before it has said anything. A prompt that comes
// later, as when an agent reads its file, was not the one in force.
func prelude(m member) []gjson.Result {
	among := func(names ...string) bool {
		return slices.ContainsFunc(names, func(name string) bool { return same(m.name, name) })
	}
	switch {
	case among("system", "instructions", "systemInstruction"):
		return []gjson.Result{m.value}
	case !among("messages", "input", "contents"):
		return nil
	}
	turns := m.value.Array()
	first := slices.IndexFunc(turns, func(turn gjson.Result) bool {
		return slices.Contains([]string{"assistant", "model"}, turn.Get("role").Str) || strings.HasSuffix(turn.Get("type").Str, "_call")
	})
	if first < 0 {
		return turns
	}
	return turns[:first]
}

// lookout searches for canaries.
type lookout struct {
	canaries []string
	found    []int
	tails    map[string]string // of a stream: the end of what each field has said so far
}

func (l *lookout) search(text string) {
	for i, canary := range l.canaries {
		if !slices.Contains(l.found, i) && strings.Contains(text, canary) {
			l.found = append(l.found, i)
		}
	}
}

// read takes a reply, or one event of a stream, where a canary may come in pieces.
func (l *lookout) read(event []byte) {
	if len(l.canaries) == 0 || !valid(event) {
		return
	} else if l.tails == nil {
		l.tails = map[string]string{}
	}
	longest := len(slices.MaxFunc(l.canaries, func(a, b string) int { return len(a) - len(b) }))
	texts(gjson.ParseBytes(event), "", 0, func(field, text string) {
		text = l.tails[field] + text
		l.search(text)
		l.tails[field] = text[max(0, len(text)-longest):]
	})
}

// texts visits each string of a value, with the name of its field. It also looks into the JSON that a
// string may hold, as a tool's arguments do.
func texts(value gjson.Result, field string, depth int, visit func(field, text string)) {
	switch {
	case depth > 2*maxDepth:
	case value.Type == gjson.String:
		if visit(field, value.Str); strings.IndexAny(value.Str, "{[") == 0 && valid([]byte(value.Str)) {
			texts(gjson.Parse(value.Str), field, depth+1, visit)
		}
	case value.Type == gjson.JSON:
		value.ForEach(func(key, inner gjson.Result) bool {
			texts(inner, cmp.Or(key.Str, field), depth+1, visit)
			return true
		})
	}
}
