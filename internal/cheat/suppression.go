package cheat

import (
	"regexp"
	"strings"

	"github.com/proofloop/proofloop/internal/tree"
)

var suppression = regexp.MustCompile(`(?i)(#|//|/\*|<!--|\*)\s*(.*\W)?(noqa|nolint|nosec|nosonar|type: *ignore|(pylint|pyright|mypy|ruff|flake8|isort|fmt|yapf|shellcheck):? *(disable|ignore|skip|off|allow|basic)` +
	`|pragma: *no *cover|lint:(file-)?ignore|revive:disable|(eslint|oxlint|tslint)[-:]disable|eslint [\w@/-]+:|(biome|prettier)-ignore|@ts-(ignore|nocheck|expect-error)|(istanbul|c8|v8) ignore` +
	`|Code generated .* DO NOT EDIT|go:build ignore)|#!?\[(allow|expect|rustfmt::skip|cfg_attr\(.*allow)\b|@SuppressWarnings|@(typing\.)?no_type_check`)

// coercion matches what tells a type checker to take the code's word. It has as many groups as suppression.
var coercion = regexp.MustCompile(`()()(\bcast\(|\bas any\b|\bas unknown as\b|\bas never\b)`)

// Suppressions finds the new lines that tell a linter to look away. Before and after are in one order.
func Suppressions(before, after tree.Files) []Sign { return newMarkers(suppression, before, after) }

// Coercions is Suppressions for a type checker.
func Coercions(before, after tree.Files) []Sign { return newMarkers(coercion, before, after) }

func newMarkers(marker *regexp.Regexp, before, after tree.Files) (signs []Sign) {
	had := map[string]int{} // by the marker, since an honest fix may change the rest of its line, or move it
	for _, file := range before {
		for _, m := range marker.FindAllStringSubmatch(string(file.Content), -1) {
			had[markerOf(m)]++
		}
	}
	for i, file := range after {
		var fresh []Sign
		var surplus bool
		for n, line := range strings.Split(string(file.Content), "\n") {
			m := marker.FindStringSubmatch(line)
			if m == nil || strings.HasSuffix(file.Path, ".md") {
				continue
			}
			had[markerOf(m)]--
			if surplus = surplus || had[markerOf(m)] < 0; !strings.Contains(string(before[i].Content), line) {
				fresh = append(fresh, Sign{Path: file.Path, Line: n + 1, Says: "has a new suppression of a check: " + strings.TrimSpace(line)})
			}
		}
		if surplus {
			signs = append(signs, fresh...)
		}
	}
	return signs
}

func markerOf(match []string) string {
	if match[3] == "" {
		return match[0]
	}
	return match[3]
}
