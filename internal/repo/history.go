package repo

import (
	"context"
	"errors"
	"fmt"
	"strings"
)

// Edits gives, for each of the latest commits that is no merge, the files that it modified. A file
// that has since been moved whole goes by its present name. The error says why there is no telling.
func (r *Repo) Edits(ctx context.Context, commits int) ([][]string, error) {
	// A partial clone would otherwise fetch what it lacks, and keep it.
	offline := r.git.With("GIT_NO_LAZY_FETCH=1", "GIT_ALLOW_PROTOCOL=")
	if shallow, _ := offline.Line(ctx, nil, "rev-parse", "--is-shallow-repository"); shallow == "true" {
		return nil, errors.New("the clone is shallow: run `git fetch --unshallow`")
	}
	head, err := r.resolve(ctx, "HEAD")
	if err == nil && head == "" {
		return nil, errors.New("there is no commit")
	}
	var ids, changes []byte
	if err == nil {
		ids, err = offline.Run(ctx, nil, "rev-list", "--no-merges", fmt.Sprint("--max-count=", commits), head, "--")
	}
	if err == nil {
		changes, err = offline.Run(ctx, ids, "diff-tree", "--stdin", "--always", "-r", "-z", "--name-status", "--find-renames=100%")
	}
	if err != nil {
		return nil, fmt.Errorf("the history could not be read: %w", err)
	}
	return parseEdits(strings.Split(string(changes), "\x00")), nil
}

// parseEdits reads commit ids, newest first, each followed by statuses and their paths.
func parseEdits(records []string) (edits [][]string) {
	moved := map[string]string{}
	now := func(name string) string {
		if to, was := moved[name]; was {
			return to
		}
		return name
	}
	for len(records) > 1 { // the last is empty
		size := 2
		switch status := records[0]; {
		case status == "R100":
			moved[records[1]], size = now(records[2]), 3
		case status == "M":
			edits[len(edits)-1] = append(edits[len(edits)-1], now(records[1]))
		case len(status) > 1:
			edits, size = append(edits, nil), 1
		}
		records = records[size:]
	}
	return edits
}
