package contract

import (
	"cmp"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"

	"github.com/agnivade/levenshtein"
	"github.com/goccy/go-yaml/ast"
)

// maxNodes stops a small file of nested aliases from unfolding into a huge one.
const maxNodes = 100_000

// binder fills a struct from YAML's syntax tree. A plain Unmarshal would turn 3.10 into "3.1",
// could not suggest a key, and would forget the lines that later errors need.
type binder struct {
	*Document
	anchors map[string]ast.Node
	nodes   int
}

func bind(d *Document, body ast.Node, into any) error {
	if body == nil {
		return nil
	}
	b := &binder{Document: d, anchors: map[string]ast.Node{}}
	for _, node := range ast.Filter(ast.AnchorType, body) {
		anchor := node.(*ast.AnchorNode)
		b.anchors[anchor.Name.GetToken().Value] = anchor.Value
	}
	return b.bind("", body, reflect.ValueOf(into).Elem())
}

func (b *binder) bind(key string, node ast.Node, into reflect.Value) error {
	if b.nodes++; b.nodes > maxNodes {
		return b.errorAt(lineOf(node), "the aliases here unfold without end")
	}
	if _, seen := b.lines[key]; !seen {
		b.lines[key] = lineOf(node)
	}
	switch node := node.(type) {
	case nil, *ast.NullNode:
		if _, isScalar := reflect.TypeAssert[scalar](into.Addr()); isScalar || into.Kind() == reflect.Pointer {
			return b.Errorf(key, "%s has no value: give it one, or remove it for the default", key)
		}
		return nil
	case *ast.AnchorNode:
		return b.bind(key, node.Value, into)
	case *ast.AliasNode:
		target, ok := b.anchors[node.Value.GetToken().Value]
		if !ok {
			return b.Errorf(key, "%s names no anchor; quote a value that starts with *", node)
		}
		return b.bind(key, target, into)
	case *ast.TagNode:
		if !strings.HasPrefix(node.Start.Value, "!!") {
			return b.Errorf(key, "YAML would drop the ! that starts %s: quote the value", key)
		}
		return b.bind(key, node.Value, into)
	case *ast.SequenceNode:
		return b.bindList(key, node, into)
	case *ast.MappingNode:
		return b.bindKeys(key, node, into)
	case *ast.LiteralNode:
		return b.bindText(key, node.Value.Value, into)
	default:
		return b.bindText(key, node.GetToken().Value, into)
	}
}

func (b *binder) bindText(key, text string, into reflect.Value) error {
	if into.Kind() == reflect.Pointer {
		into.Set(reflect.New(into.Type().Elem()))
		into = into.Elem()
	}
	if value, ok := reflect.TypeAssert[scalar](into.Addr()); ok {
		if err := value.set(text); err != nil {
			return b.Errorf(key, "%s %w", key, err)
		}
		return nil
	}
	if into.Kind() != reflect.String {
		return b.wrongShape(key, into)
	}
	if strings.ContainsRune(text, 0) {
		return b.Errorf(key, "%s holds a NUL", key)
	}
	into.SetString(text)
	return nil
}

// abridged is a mapping that may be written as just its list.
type abridged interface{ list() any }

// wordSet is a scalar that may also be written as a list of them.
type wordSet interface{ setAll(items []string) error }

func (b *binder) bindList(key string, list *ast.SequenceNode, into reflect.Value) error {
	if set, ok := reflect.TypeAssert[wordSet](into.Addr()); ok {
		var items []string
		if err := b.bindList(key, list, reflect.ValueOf(&items).Elem()); err != nil {
			return err
		} else if err := set.setAll(items); err != nil {
			return b.Errorf(key, "%s %w", key, err)
		}
		return nil
	}
	if whole, ok := reflect.TypeAssert[abridged](into.Addr()); ok {
		into = reflect.ValueOf(whole.list()).Elem()
	}
	if into.Kind() != reflect.Slice {
		return b.wrongShape(key, into)
	}
	into.Set(reflect.MakeSlice(into.Type(), len(list.Values), len(list.Values)))
	for i, item := range list.Values {
		at := fmt.Sprintf("%s[%d]", key, i)
		if err := b.bind(at, item, into.Index(i)); err != nil {
			return err
		}
		if into.Index(i).IsZero() {
			return b.Errorf(at, "%s is empty", at)
		}
	}
	return nil
}

func (b *binder) bindKeys(parent string, mapping *ast.MappingNode, into reflect.Value) error {
	if into.Kind() == reflect.Pointer && into.Type().Elem().Kind() == reflect.Struct {
		into.Set(reflect.New(into.Type().Elem()))
		into = into.Elem()
	}
	if into.Kind() != reflect.Map && into.Kind() != reflect.Struct {
		return b.wrongShape(parent, into)
	}
	for _, merging := range []bool{true, false} { // a mapping's own keys win over merged ones
		for _, pair := range mapping.Values {
			var err error
			switch {
			case pair.Key.IsMergeKey() != merging:
			case merging:
				err = b.bind(parent, pair.Value, into)
			default:
				err = b.bindKey(parent, pair, into)
			}
			if err != nil {
				return err
			}
		}
	}
	return nil
}

func (b *binder) bindKey(parent string, pair *ast.MappingValueNode, into reflect.Value) error {
	name := pair.Key.GetToken().Value
	key := strings.TrimPrefix(parent+"."+name, ".")
	b.lines[key] = lineOf(pair.Key)
	if into.Kind() == reflect.Map {
		if into.IsNil() {
			into.Set(reflect.MakeMap(into.Type()))
		}
		value := reflect.New(into.Type().Elem()).Elem()
		defer into.SetMapIndex(reflect.ValueOf(name), value)
		return b.bind(key, pair.Value, value)
	}
	fields := fieldsOf(into)
	if field, ok := fields[name]; ok {
		return b.bind(key, pair.Value, field)
	}
	known := slices.Sorted(maps.Keys(fields))
	return b.Errorf(key, "unknown key %q; did you mean %q? (%s takes %s)",
		name, Nearest(name, known), cmp.Or(parent, b.one()), strings.Join(known, ", "))
}

func (b *binder) wrongShape(key string, into reflect.Value) error {
	want := "a single value; quote it if it holds a colon, brackets or braces"
	switch into.Kind() {
	case reflect.Slice:
		want = "a list, such as [a, b]"
	case reflect.Map:
		want = "a mapping, such as {name: value}"
	case reflect.Struct:
		want = "a mapping, with keys among " + strings.Join(slices.Sorted(maps.Keys(fieldsOf(into))), ", ")
	}
	return b.errorAt(b.lines[key], "%s must be %s", cmp.Or(key, b.one()), want)
}

func fieldsOf(value reflect.Value) map[string]reflect.Value {
	fields := map[string]reflect.Value{}
	for field, content := range value.Fields() {
		if name := field.Tag.Get("yaml"); name != "" {
			fields[name] = content
		} else if field.Anonymous {
			maps.Copy(fields, fieldsOf(content))
		}
	}
	return fields
}

func lineOf(node ast.Node) int {
	if node == nil || node.GetToken() == nil {
		return 1
	}
	return node.GetToken().Position.Line
}

// Nearest is the known word that is closest to a mistyped one.
func Nearest(typed string, known []string) string {
	typed = strings.ToLower(typed[:min(len(typed), 100)])
	distance := func(word string) int {
		if strings.HasPrefix(word, typed) || strings.HasSuffix(word, typed) {
			return 1 // budget for budget_usd
		}
		return levenshtein.ComputeDistance(typed, word)
	}
	return slices.MinFunc(known, func(a, b string) int { return distance(a) - distance(b) })
}
