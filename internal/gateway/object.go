package gateway

import (
	"bytes"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/tidwall/gjson"
)

// object is a JSON object whose members keep their order and their bytes, so that what the gateway
// does not know passes unchanged.
//
// Servers disagree on which of two like keys counts, on letter case, and on maxTokens against
// max_tokens. So a name is found however it is spelled, and an object that has one twice is refused.
type object []member

type member struct {
	name  string
	key   string // as JSON
	value gjson.Result
}

// same reports whether two names differ at most in letter case and underscores.
func same(a, b string) bool {
	if a != "" && b != "" && a[0] != '_' && b[0] != '_' && a[0]|b[0] < utf8.RuneSelf && a[0]|0x20 != b[0]|0x20 {
		return false // the usual answer, and this is asked thousands of times in a call
	}
	return a == b || strings.EqualFold(strings.ReplaceAll(a, "_", ""), strings.ReplaceAll(b, "_", ""))
}

// valid reports whether data is JSON. The quicker check recurses, so it is kept from deep nesting.
func valid(data []byte) bool {
	const shallow = 50_000
	if bytes.Count(data, []byte("["))+bytes.Count(data, []byte("{")) < shallow {
		return gjson.ValidBytes(data)
	}
	return json.Valid(data)
}

// parseObject gives no members for what is not an object.
func parseObject(value gjson.Result) (o object, err error) {
	const mostMembers = 256
	if !value.IsObject() {
		return nil, nil
	}
	o = make(object, 0, 4)
	value.ForEach(func(key, value gjson.Result) bool {
		if o.index(key.Str) >= 0 {
			err = fmt.Errorf("the field %.40q is given twice", key.Str)
		} else if o = append(o, member{key.Str, key.Raw, value}); len(o) > mostMembers {
			err = fmt.Errorf("an object has more than %d fields", mostMembers)
		}
		return err == nil
	})
	return o, err
}

func (o object) index(name string) int {
	for i := range o {
		if same(o[i].name, name) {
			return i
		}
	}
	return -1
}

// get gives a null for a member that is not there.
func (o object) get(name string) gjson.Result {
	if i := o.index(name); i >= 0 {
		return o[i].value
	}
	return gjson.Result{}
}

func (o object) has(name string) bool {
	i := o.index(name)
	return i >= 0 && o[i].value.Type != gjson.Null
}

// set gives a member the JSON in raw, and this very spelling.
func (o *object) set(name, raw string) {
	m := member{name, `"` + name + `"`, gjson.Parse(raw)}
	if i := o.index(m.name); i >= 0 {
		(*o)[i] = m
	} else {
		*o = append(*o, m)
	}
}

func (o *object) remove(name string) {
	if i := o.index(name); i >= 0 {
		*o = slices.Delete(*o, i, i+1)
	}
}

// setIn sets a member of the member called parent. Its fields must have been found to be distinct.
func (o *object) setIn(parent, name, raw string) {
	inner, _ := parseObject(o.get(parent))
	inner.set(name, raw)
	o.set(parent, string(inner.encode()))
}

func (o object) size() (n int) {
	for _, m := range o {
		n += len(m.key) + len(m.value.Raw) + len(":,")
	}
	return n + 1
}

func (o object) encode() []byte {
	out := append(make([]byte, 0, o.size()+1), '{')
	for _, m := range o {
		out = append(append(append(append(out, m.key...), ':'), m.value.Raw...), ',')
	}
	return append(bytes.TrimSuffix(out, []byte(",")), '}')
}
