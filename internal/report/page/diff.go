package page

import (
	"regexp"
	"strconv"
	"strings"

	"github.com/proofloop/proofloop/internal/text"
)

// The most of a patch that a page holds. Every file is named all the same.
const (
	fileLines = 1_500
	diffRoom  = 2 << 20 // bytes, with lineCost for each line's markup
	lineCost  = 80
	lineRoom  = 2_000
)

type diffFile struct {
	Name           string
	Added, Removed int
	Lines          []diffLine
	Omitted        int // lines
}

type diffLine struct {
	Kind     string // add, del, same or meta
	Old, New int    // zero: it is not on that side
	Text     string
}

var hunkHeader = regexp.MustCompile(`^@@ -(\d+)(?:,\d+)? \+(\d+)`)

// parseDiff splits what `git diff` prints into files of numbered lines.
func parseDiff(patch []byte) (files []*diffFile) {
	var file *diffFile
	var inHunk bool
	var before, after int // the numbers of the next lines
	room := diffRoom
	for raw := range strings.Lines(string(patch)) {
		line := diffLine{Kind: "meta", Text: text.Clip(strings.TrimRight(raw, "\r\n"), lineRoom)}
		if paths, ok := strings.CutPrefix(line.Text, "diff --git "); ok {
			file, inHunk = &diffFile{Name: fileName(paths)}, false
			files = append(files, file)
			continue
		}
		switch hunk := hunkHeader.FindStringSubmatch(raw); {
		case file == nil, !inHunk && hasAnyPrefix(raw, "index ", "--- ", "+++ "):
			continue
		case hunk != nil:
			before, _ = strconv.Atoi(hunk[1])
			after, _ = strconv.Atoi(hunk[2])
			inHunk = true
		case raw[0] == '+':
			line.Kind, line.New = "add", after
			after, file.Added = after+1, file.Added+1
		case raw[0] == '-':
			line.Kind, line.Old = "del", before
			before, file.Removed = before+1, file.Removed+1
		case raw[0] == ' ':
			line.Kind, line.Old, line.New = "same", before, after
			before, after = before+1, after+1
		}
		if room <= 0 || len(file.Lines) == fileLines {
			file.Omitted++
			continue
		}
		file.Lines, room = append(file.Lines, line), room-len(line.Text)-lineCost
	}
	return files
}

// fileName shortens "a/PATH b/PATH". A rename, or a name that git quotes, stays as git wrote it.
func fileName(paths string) string {
	if name := strings.TrimPrefix(paths[:len(paths)/2], "a/"); paths == "a/"+name+" b/"+name {
		return name
	}
	return paths
}

func hasAnyPrefix(s string, prefixes ...string) bool {
	for _, prefix := range prefixes {
		if strings.HasPrefix(s, prefix) {
			return true
		}
	}
	return false
}
