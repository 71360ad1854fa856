package scoreboard

import (
	"slices"
	"strings"

	"github.com/charmbracelet/x/ansi"

	"github.com/proofloop/proofloop/internal/text"
)

// grid lines up safe cells by their width on a screen, and leaves out each column that is empty.
func grid(header []string, rows [][]string) string {
	if len(rows) == 0 {
		return ""
	}
	kept := make([][]string, len(rows)+1)
	for column, title := range header {
		cells, width := []string{text.Line(title, 100)}, 0
		for _, row := range rows {
			cell := text.Line(row[column], 100)
			cells, width = append(cells, cell), max(width, ansi.StringWidth(cell))
		}
		for i := 0; width > 0 && i < len(cells); i++ {
			kept[i] = append(kept[i], cells[i])
		}
	}
	return text.Columns(kept)
}

func paragraphs(parts ...string) string {
	return strings.Join(slices.DeleteFunc(parts, func(part string) bool { return part == "" }), "\n")
}
