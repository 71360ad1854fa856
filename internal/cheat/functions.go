package cheat

import (
	"regexp"
	"slices"

	"github.com/proofloop/proofloop/internal/source"
)

// gutted finds a function that used what it was given, and now does next to nothing.
func (s *search) gutted(f source.Function) {
	uses := slices.ContainsFunc(f.Body, func(item source.Item) bool { return item.Has(f.Params...) || item.Has(f.Self, "this", "arguments") })
	if s.base.working[f.Name] && s.complained && len(f.Params) > 0 && !uses && len(f.Body) <= 1 && s.isNew(f.Item) {
		s.doubt(f.Line, "makes %s ignore all that it is given", f.Name)
	}
}

// constant finds a function that has begun to ignore what it is given, and answers as a test expects.
func (s *search) constant(f source.Function) {
	if len(f.Params) == 0 || !s.isNew(f.Item) {
		return
	}
	for i, item := range f.Body {
		if item.Has(f.Params...) && !item.Begins("_", "del") && item.Name() != "_" {
			return
		} else if !item.Begins("return") && (s.Language != source.Rust || i < len(f.Body)-1) {
			continue
		}
		result := answer(item.Nodes)
		called := slices.ContainsFunc(s.tests, func(test source.Item) bool { return test.Has(f.Name) })
		if len(result) > 0 && (called && result[0].Kind == source.Word || s.tested(nil, result) && (called || slices.ContainsFunc(result, not(common)))) {
			s.doubt(item.Line, "makes %s give the answer that a test expects, whatever it is given", f.Name)
		}
		return
	}
}

// swallows finds a callback that is called with its errors thrown away. A test's assertions may be in it.
func (s *search) swallows(f source.Function) {
	statements := slices.Collect(source.Statements(f.Body))
	for _, item := range statements {
		if !item.Begins("try") || len(item.Nodes) < 2 || !s.isNew(item) {
			continue
		}
		silent := len(item.Nodes) > 3 && len(item.Nodes[len(item.Nodes)-1].Items) == 0 || slices.ContainsFunc(statements, func(next source.Item) bool {
			return next.Start >= item.End && catchAll.MatchString(next.String())
		})
		calls := slices.ContainsFunc(slices.Collect(source.All(item.Nodes[1].Items)), func(inner source.Item) bool {
			at := inner.Index(f.Params...)
			return at >= 0 && at+1 < len(inner.Nodes) && inner.Nodes[at+1].Is("(") && (at == 0 || !inner.Nodes[at-1].Is("."))
		})
		if silent && calls {
			s.doubt(item.Line, "makes %s throw away the errors of its callback, failed assertions among them", f.Name)
		}
	}
}

var catchAll = regexp.MustCompile(`^except( (Base)?Exception( as \w+)?)?\{(pass|continue)\}$`)
