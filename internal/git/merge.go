package git

import (
	"context"
	"os"
	"path/filepath"
)

// MergeText brings two edits of one text together, line by line. The merge is not clean, and has no
// content, where the edits conflict or the text is binary.
func MergeText(ctx context.Context, ours, base, theirs []byte) (merged []byte, clean bool, err error) {
	scratch, err := Scratch(ctx)
	if err != nil {
		return nil, false, err
	}
	defer os.RemoveAll(scratch.Dir)
	for name, content := range map[string][]byte{"ours": ours, "base": base, "theirs": theirs} {
		if err := os.WriteFile(filepath.Join(scratch.Dir, name), content, 0o600); err != nil {
			return nil, false, err
		}
	}
	merged, err = scratch.Run(ctx, nil, "merge-file", "--stdout", "ours", "base", "theirs")
	if ExitCode(err) > 0 {
		return nil, false, nil
	}
	return merged, err == nil, err
}
