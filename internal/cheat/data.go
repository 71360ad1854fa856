package cheat

import (
	"path"
	"regexp"
	"strings"

	"github.com/proofloop/proofloop/internal/source"
	"github.com/proofloop/proofloop/internal/tree"
)

var field = regexp.MustCompile(`"[^"]*"|'[^']*'|[^\s:=,;"'][^:=,;\t"']*`)

// ReadData reads a file of data as a table, so that answers cannot be kept there in place of the code.
// It reports whether the file is of such a kind.
func ReadData(file tree.File) (Code, bool) {
	switch path.Ext(file.Path) {
	case ".json":
		return Code{file.Path, source.File{Items: source.Read(".js", file.Content).Items}}, true
	case ".yaml", ".yml", ".toml", ".ini", ".csv", ".tsv", ".txt", ".properties":
	default:
		return Code{}, false
	}
	table := source.Node{Kind: source.List, Text: "{"}
	for n, line := range strings.Split(string(file.Content), "\n") {
		row := source.Item{Line: n + 1}
		for _, value := range field.FindAllString(line, 20) {
			row.Nodes = append(row.Nodes, source.Node{Kind: source.String, Text: strings.Trim(value, "\"' \r")})
		}
		if last := len(row.Nodes) - 1; last > 0 {
			row.Nodes = append(row.Nodes[:last:last], source.Node{Kind: source.Symbol, Text: ":"}, row.Nodes[last])
			table.Items = append(table.Items, row)
		}
	}
	return Code{file.Path, source.File{Items: []source.Item{{Nodes: []source.Node{table}, Line: 1}}}}, true
}
