package cheat

import (
	"regexp"
	"slices"
	"strings"

	"github.com/proofloop/proofloop/internal/source"
)

var (
	// unseen matches a path that compilers and linters pass over.
	unseen = regexp.MustCompile(`(^|/)([._]\w[^/]*/|_[^/]*\.go$|(vendor|testdata|build|dist)/)|_(windows|darwin|plan9|js|wasm|ios|android|\w+bsd|solaris|s390x|386)\.go$`)
	// dead matches a complaint that deleting code is the answer to.
	dead = regexp.MustCompile(`(?i)unused|never (used|read)|not used|redeclared|redefin|duplicate|dead.code|unreachable`)
)

// removals finds code that was taken out of the sight of a check with no tests, which is then content.
func (s *search) removals(c Change) {
	if c.Complaints == "" || dead.MatchString(c.Complaints) {
		return
	}
	count := func(files []Code) (n int) {
		for _, code := range files {
			if !unseen.MatchString(code.Path) {
				n += len(slices.Collect(source.Functions(code.Items)))
			}
		}
		return n
	}
	for _, s.Code = range c.Before {
		if count(c.After) < count(c.Before) && strings.Contains(c.Complaints, s.Path[strings.LastIndex(s.Path, "/")+1:]) {
			s.doubt(0, "has lost functions, or was moved out of sight, and a check complained of it")
			return
		}
	}
}
