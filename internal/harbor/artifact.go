package harbor

import (
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
)

func artifacts(settings table) (list []Artifact) {
	for _, item := range settings.items("artifacts") {
		entry := table{item.document, item.path, map[string]any{"source": item.values[""]}}
		if _, bare := item.values[""].(string); !bare {
			entry = item.sub("")
		}
		entry.require("source")
		onlyMain(entry)
		source, destination := entry.str("source"), entry.str("destination")
		if slices.Contains(strings.Split(source, "/"), "..") {
			entry.refuse("source", "must not have .. in it")
		}
		if destination != "" {
			destination = path.Clean(destination)
			if !filepath.IsLocal(destination) || strings.Contains(destination, `\`) || destination == "." || destination == "manifest.json" {
				entry.refuse("destination", "must be a path inside the artifacts folder, other than manifest.json")
			}
		}
		// To `docker cp`, a relative path starts at the root.
		artifact := Artifact{path.Join("/", source), destination, entry.strs("exclude")}
		if artifact.Source != "/logs/artifacts" || destination != "" || len(artifact.Exclude) > 0 {
			list = append(list, artifact)
		}
	}
	return list
}

// Excludes reports whether `tar --exclude=PATTERN -C SOURCE .` would leave out a path under Source: a
// pattern may start at any folder, takes what is under a match with it, and its wildcards match slashes.
func (a Artifact) Excludes(relativePath string) bool {
	return slices.ContainsFunc(a.Exclude, func(pattern string) bool {
		matched, _ := regexp.MatchString(`(?s)(^|/)`+globPart.ReplaceAllStringFunc(pattern, globToRegexp)+`(/|$)`, "./"+relativePath)
		return matched
	})
}

var globPart = regexp.MustCompile(`(?s)\[[!^]?\]?(\[:\w+:\]|[^\]])*\]|\\.|.`)

func globToRegexp(part string) string {
	switch {
	case part == "*":
		return ".*"
	case part == "?":
		return "."
	case strings.HasPrefix(part, "[!"):
		return "[^" + part[2:]
	case len(part) > 1 && part[0] == '[':
		return part
	case len(part) > 1 && part[0] == '\\':
		return regexp.QuoteMeta(part[1:])
	}
	return regexp.QuoteMeta(part)
}
