package agent

import (
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/proofloop/proofloop/internal/text"
	"github.com/proofloop/proofloop/sandbox"
)

// Files are read and written by the sandbox's shell, so that a path or a link means just what it
// means to the agent's own commands, and reaches nothing that they could not.
const (
	readScript   = `[ -f "$1" ] || { echo "$1 is not a file"; exit 1; }; cat -- "$1"`
	writeScript  = `cat >"$1"`
	createScript = `[ ! -s "$1" ] || { echo "$1 exists: give the old_text to replace"; exit 1; }; mkdir -p -- "$(dirname -- "$1")" && cat >"$1"`

	maxFile     = 8 << 20
	fileTimeout = 30 * time.Second
	lineBytes   = 2000
)

func (l *loop) onFile(ctx context.Context, id, script, path, stdin string) (string, error) {
	if path == "" {
		return "", mistake("This tool needs a path.")
	}
	exit, err := l.Workspace.Run(ctx, sandbox.Command{
		ID: id, Script: script, Args: []string{path}, Stdin: []byte(stdin), Keep: maxFile, Timeout: fileTimeout,
	})
	switch {
	case err != nil:
		return "", err
	case exit.Code != 0:
		return "", mistakef("Failed: %s", text.Line(string(exit.Output), 400))
	case exit.Omitted > 0:
		return "", mistakef("%s is larger than %d MiB: use the shell.", path, maxFile>>20)
	}
	return string(exit.Output), nil
}

func (l *loop) read(ctx context.Context, a args) (string, error) {
	content, err := l.onFile(ctx, "", readScript, a.Path, "")
	if err != nil {
		return "", err
	}
	if strings.ContainsRune(content, 0) {
		return "", mistakef("%s is a binary file of %d bytes.", a.Path, len(content))
	}
	var out strings.Builder
	n, first := 0, max(a.Offset, 1)
	for line := range strings.Lines(content) {
		if n++; n < first {
			continue
		}
		if out.Len() > resultBytes || a.Limit > 0 && n >= first+a.Limit {
			return fmt.Sprintf("%s[more from offset %d]", &out, n), nil
		}
		fmt.Fprintf(&out, "%d\t%s\n", n, text.Inert(text.Clip(strings.TrimRight(line, "\r\n"), lineBytes)))
	}
	if out.Len() == 0 {
		return fmt.Sprintf("[%s has %s]", a.Path, text.Count(n, "line")), nil
	}
	return out.String(), nil
}

func (l *loop) edit(ctx context.Context, id string, a args) (string, error) {
	if a.NewText == nil {
		return "", mistake("edit needs new_text.")
	}
	oldText, newText := a.OldText, *a.NewText
	if oldText == "" {
		_, err := l.onFile(ctx, id, createScript, a.Path, newText)
		return "Created " + a.Path + ".", err
	}
	// The read has an id too, so that a call made again edits the file as it first found it.
	content, err := l.onFile(ctx, id+".read", readScript, a.Path, "")
	if err != nil {
		return "", err
	}
	if crlf := strings.Count(content, "\r\n"); crlf > 0 && crlf == strings.Count(content, "\n") {
		// read does not show the CRs, and the file must keep them.
		toCRLF := strings.NewReplacer("\r\n", "\r\n", "\n", "\r\n")
		oldText, newText = toCRLF.Replace(oldText), toCRLF.Replace(newText)
	}
	switch n := strings.Count(content, oldText); n {
	case 0:
		return "", mistakef("old_text is not in %s. Read the file, and copy the text exactly.", a.Path)
	case 1:
		_, err := l.onFile(ctx, id, writeScript, a.Path, strings.Replace(content, oldText, newText, 1))
		return "Edited " + a.Path + ".", err
	default:
		return "", mistakef("old_text is in %s %d times. Include more of the lines around it.", a.Path, n)
	}
}
