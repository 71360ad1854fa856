package harbor

import (
	"fmt"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"
)

// table is a table of task.toml or a mapping of a Compose file. It is as lax as Harbor, to which "600"
// is a number and an unknown key is nothing. A value that cannot be read is reported, and reads as absent.
type table struct {
	*document
	path   string // such as steps[0].agent
	values map[string]any
}

type document struct {
	*folder
	name string
	line func(path string) int // zero: the file has no such key
}

func join(path, key string) string { return strings.Trim(path+"."+key, ".") }

// refuse reports a key, at its line or at that of the nearest key above it.
func (t table) refuse(key, format string, args ...any) {
	if t.full() {
		return
	}
	path, line := join(t.path, key), 0
	for at := path; at != "" && line == 0; at = at[:max(0, strings.LastIndexAny(at, ".["))] {
		line = t.line(at)
	}
	t.report(t.name, line, "%s %s", path, fmt.Sprintf(format, args...))
}

func (t table) has(key string) bool { return t.values[key] != nil }

func (t table) keys() []string { return slices.Sorted(maps.Keys(t.values)) }

func (t table) require(key string) {
	if !t.has(key) {
		t.refuse(key, "is missing")
	}
}

func get[T any](t table, key, kind string) T {
	value, ok := t.values[key].(T)
	if !ok && t.has(key) {
		t.refuse(key, "must be %s", kind)
	}
	return value
}

func (t table) sub(key string) table {
	return table{t.document, join(t.path, key), get[map[string]any](t, key, "a table")}
}

// items gives each item of a list as a table whose only key is the empty one.
func (t table) items(key string) (items []table) {
	for i, value := range get[[]any](t, key, "a list") {
		items = append(items, table{t.document, fmt.Sprintf("%s[%d]", join(t.path, key), i), map[string]any{"": value}})
	}
	return items
}

func (t table) str(key string) string { return get[string](t, key, "a string") }

func (t table) strs(key string) (list []string) {
	for _, item := range t.items(key) {
		list = append(list, item.str(""))
	}
	return list
}

func (t table) oneOf(key string, words ...string) string {
	word, ok := t.values[key].(string)
	if t.has(key) && (!ok || !slices.Contains(words, word)) {
		t.refuse(key, "must be one of %s", strings.Join(words, ", "))
		return ""
	}
	return word
}

func (t table) number(key string, absent float64) float64 {
	switch value := t.values[key].(type) {
	case nil:
		return absent
	case int64, uint64, float64, string:
		if number, ok := pythonFloat(fmt.Sprint(value)); ok {
			return number
		}
	}
	t.refuse(key, "must be a finite number")
	return absent
}

// Far above any machine's cores or megabytes, and far below an overflow.
const maxAmount = 1<<31 - 1

func (t table) amount(key string) float64 {
	number := t.number(key, 0)
	if number < 0 || number > maxAmount {
		t.refuse(key, "must be from 0 to %d", maxAmount)
		return 0
	}
	return number
}

func (t table) count(key string, absent int) int {
	if !t.has(key) {
		return absent
	}
	number := t.amount(key)
	if number != math.Trunc(number) {
		t.refuse(key, "must be a whole number")
	}
	return int(number)
}

// Longer times are cut to this, so that sums of them do not overflow.
const year = 365 * 24 * time.Hour

func (t table) seconds(key string, absent time.Duration) time.Duration {
	number := t.number(key, absent.Seconds())
	if number < 0 {
		t.refuse(key, "must not be negative")
		return absent
	}
	return time.Duration(math.Round(min(number, year.Seconds()) * float64(time.Second)))
}

// timeout refuses zero, which would end a phase at once in Harbor and means no limit in a Task.
func (t table) timeout(key string, absent time.Duration) time.Duration {
	timeout := t.seconds(key, absent)
	if timeout == 0 && t.number(key, -1) >= 0 {
		t.refuse(key, "must be above 0")
	}
	return timeout
}

func (t table) flag(key string, absent bool) bool {
	if !t.has(key) {
		return absent
	}
	switch strings.ToLower(fmt.Sprint(t.values[key])) {
	case "true", "t", "yes", "y", "on", "1":
		return true
	case "false", "f", "no", "n", "off", "0":
		return false
	}
	t.refuse(key, "must be true or false")
	return absent
}

func (t table) user() string {
	if id, ok := t.values["user"].(int64); ok {
		return strconv.FormatInt(id, 10)
	}
	return get[string](t, "user", "a name or a number")
}

func (t table) env() Env {
	values, env := t.sub("env"), Env{}
	for _, name := range values.keys() {
		if env[name] = values.str(name); name == "" || strings.Contains(name, "=") || strings.Contains(name+env[name], "\x00") {
			values.refuse(name, "cannot be a variable")
		}
	}
	return merge(env)
}
