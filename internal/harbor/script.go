package harbor

import (
	"bytes"
	"context"
	"fmt"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/proofloop/proofloop/internal/fault"
	"github.com/proofloop/proofloop/internal/store"
	"github.com/proofloop/proofloop/internal/text"
	"github.com/proofloop/proofloop/internal/tree"
)

const (
	testScript  = "test.sh"
	solveScript = "solve.sh"
	setupScript = "setup.sh"
	ignoreFile  = ".harborignore"

	hasCRLF = "it has CRLF line ends, which a shell cannot run: save it with LF"
)

var shellLine = regexp.MustCompile(`^\x{feff}?#![^\n]*[/ ](a|ba|da|k|z)?sh\s`)

// crlf passes over a stray CRLF, such as one in a here-document, which is data.
func crlf(script []byte) bool {
	first, _, _ := bytes.Cut(script, []byte("\n"))
	return bytes.HasSuffix(first, []byte("\r")) || 2*bytes.Count(script, []byte("\r\n")) > bytes.Count(script, []byte("\n"))
}

// crlfScripts lists the shell scripts that were saved for Windows. The one named is one whatever it starts with.
func crlfScripts(files tree.Files, script string) (names []string) {
	for _, file := range files {
		if (file.Path == script || shellLine.Match(file.Content[:min(len(file.Content), 256)])) && crlf(file.Content) {
			names = append(names, file.Path)
		}
	}
	return names
}

// scripts reads tests or a solution: without what .harborignore lists, and with the script executable.
func (f *folder) scripts(ctx context.Context, dir, script string) (tree.Files, error) {
	files := f.files(dir)
	var rules tree.Files
	for _, file := range files {
		if path.Base(file.Path) == ignoreFile {
			content, _ := f.text(path.Join(dir, file.Path))
			rules = append(rules, tree.File{Path: path.Join(path.Dir(file.Path), ".gitignore"), Content: []byte(content)})
		}
	}
	paths, err := tree.Unignored(ctx, rules, files.Paths())
	if err != nil {
		return nil, fmt.Errorf("apply %s in %s: %w", ignoreFile, filepath.Join(f.shown, dir), err)
	}
	kept := files.Only(func(name string) bool {
		_, found := slices.BinarySearch(paths, name)
		return found && path.Base(name) != ignoreFile
	})
	if isFile(files.Find(script)) && !isFile(kept.Find(script)) {
		f.report(path.Join(dir, script), 0, "%s leaves it out", ignoreFile)
	}
	f.checkLinks(dir, kept)
	kept = f.follow(dir, kept, script)
	if file := kept.Find(script); isFile(file) {
		file.Mode = tree.Executable
		kept = kept.With(tree.Files{file})
	}
	return kept, nil
}

func (f *folder) checkLineEnds(dir string, files tree.Files, script string) {
	for _, name := range crlfScripts(files, script) {
		f.report(path.Join(dir, name), 0, hasCRLF)
	}
}

// CheckSolution says why the oracle cannot run. Load does not, since no other agent needs a solution.
func (t *Task) CheckSolution(ctx context.Context, s *store.Store) error {
	var problems []string
	for _, step := range t.Steps {
		place := t.Name
		if step.Name != "" {
			place += ", step " + step.Name
		}
		if step.Solution == "" {
			problems = append(problems, place+": solution/"+solveScript+": it is missing")
			continue
		}
		files, err := tree.Load(ctx, s, step.Solution)
		if err != nil {
			return err
		}
		for _, name := range crlfScripts(files, solveScript) {
			problems = append(problems, place+": solution/"+name+": "+hasCRLF)
		}
	}
	if len(problems) == 0 {
		return nil
	}
	return fault.BadInput("%s", text.Safe(strings.Join(problems[:min(len(problems), maxProblems)], "\n")))
}
