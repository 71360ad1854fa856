package pin

import (
	"bytes"
	"path"
	"regexp"
	"slices"

	"github.com/proofloop/proofloop/internal/source"
	"github.com/proofloop/proofloop/internal/tree"
)

var testAttribute = regexp.MustCompile(`#\[(cfg\((all\()?test\b.*\bmod |([\w:]+::)?(test|rstest|test_case)[\](])`)

// InlineTests are the items of a Rust file that are tests, or modules of them.
func InlineTests(items []source.Item) (tests []source.Item) {
	for _, item := range items {
		if last := item.Nodes[len(item.Nodes)-1]; item.Begins("#") && testAttribute.MatchString(item.Code()) {
			tests = append(tests, item)
		} else if item.Index("mod") >= 0 {
			tests = append(tests, InlineTests(last.Items)...)
		}
	}
	return tests
}

func inlineTestsOf(file tree.File) []source.Item {
	return InlineTests(source.Read(file.Path, file.Content).Items)
}

// movesIn pairs each new Rust file with a removed one whose tests it has, all of them.
func movesIn(before, change tree.Files) map[string]tree.File {
	moves := map[string]tree.File{}
	for i, gone := range before {
		if path.Ext(gone.Path) != ".rs" || change[i].Mode != tree.Removed {
			continue
		}
		tests := inlineTestsOf(gone)
		for j, after := range change {
			if _, taken := moves[after.Path]; len(tests) > 0 && !taken && before[j].Mode == tree.Removed && path.Ext(after.Path) == ".rs" {
				trial := &sorter{}
				if trial.tests(after.Path, tests, inlineTestsOf(after)); len(trial.Edits) == 0 {
					moves[after.Path], moves[gone.Path] = gone, after
					break
				}
			}
		}
	}
	return moves
}

// rust takes a file apart, since Rust keeps tests in the files that they test.
func (s *sorter) rust(before, after tree.File) {
	original, moved := s.moves[after.Path]
	if moved && after.Mode == tree.Removed {
		s.Pinned = append(s.Pinned, after)
		return
	} else if !moved {
		original = before
	}
	old, now := inlineTestsOf(original), inlineTestsOf(after)
	s.tests(after.Path, old, now)

	s.Pinned = append(s.Pinned, withTests(after, now, original, old))
	if !slices.EqualFunc(old, now, func(a, b source.Item) bool { return a.String() == b.String() }) && before.Mode != tree.Removed {
		s.Tests = append(s.Tests, withTests(before, old, after, now))
	}
}

// withTests is a file with its own tests replaced by those of another version: each by the one of the
// same name. The others go at its end.
func withTests(file tree.File, own []source.Item, other tree.File, theirs []source.Item) tree.File {
	if file.Mode == tree.Removed {
		return file
	}
	var content []byte
	theirs, at := slices.Clone(theirs), 0
	for _, test := range own {
		content, at = append(content, file.Content[at:test.Start]...), test.End
		if i := slices.IndexFunc(theirs, func(t source.Item) bool { return t.Code() == test.Code() }); i >= 0 {
			content = append(content, other.Content[theirs[i].Start:theirs[i].End]...)
			theirs = slices.Delete(theirs, i, i+1)
		} else if bytes.HasPrefix(file.Content[at:], []byte(";")) { // mod tests;
			at++
		}
	}
	content = append(content, file.Content[at:]...)
	for _, test := range theirs {
		if content = append(append(content, '\n'), other.Content[test.Start:test.End]...); !test.Nodes[len(test.Nodes)-1].Is("{") {
			content = append(content, ';')
		}
	}
	file.Content = content
	return file
}
