package tree

import (
	"context"
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/proofloop/proofloop/internal/git"
)

// Merge brings candidates' changes together, line by line where two have edited one file. If that cannot be
// done, it gives the paths at fault.
func (s *Source) Merge(ctx context.Context, candidates []Candidate) (merged Files, conflicts []string, err error) {
	files := map[string]File{}
	for _, candidate := range candidates {
		change, err := s.Change(ctx, candidate)
		if err != nil {
			return nil, nil, err
		}
		for _, theirs := range change {
			clean := true
			if ours, both := files[theirs.Path]; both && !ours.Same(theirs) {
				if theirs, clean, err = s.mergeFile(ctx, ours, theirs); err != nil {
					return nil, nil, err
				}
			}
			if files[theirs.Path] = theirs; !clean {
				conflicts = append(conflicts, theirs.Path)
			}
		}
	}
	for name, file := range files {
		merged = append(merged, file)
		for dir := path.Dir(name); dir != "." && file.Mode != Removed; dir = path.Dir(dir) {
			if files[dir].Mode != Removed { // a file for one, and a folder for another
				conflicts = append(conflicts, dir)
			}
		}
	}
	return merged.Sorted(), slices.Compact(slices.Sorted(slices.Values(conflicts))), nil
}

func (s *Source) mergeFile(ctx context.Context, ours, theirs File) (_ File, clean bool, err error) {
	base, err := s.Files(ctx, []string{ours.Path})
	if err != nil || ours.Mode != theirs.Mode || ours.Mode != Regular && ours.Mode != Executable || base[0].Mode == Removed {
		return ours, false, err
	}
	content, clean, err := git.MergeText(ctx, ours.Content, base[0].Content, theirs.Content)
	ours.Content = content
	return ours, clean, err
}

// Lines counts those that a candidate adds and removes. A binary file counts as one.
func (s *Source) Lines(ctx context.Context, c Candidate) (lines int, err error) {
	stat, err := s.Diff(ctx, s.Base.Unchanged(), c, "--numstat")
	for file := range strings.Lines(string(stat)) {
		fields := strings.Fields(file)
		added, _ := strconv.Atoi(fields[0])
		removed, _ := strconv.Atoi(fields[1])
		lines += max(1, added+removed)
	}
	return lines, err
}
