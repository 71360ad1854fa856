package declared

import (
	"encoding/json"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/proofloop/proofloop/internal/source"
)

var (
	projectName = regexp.MustCompile(`^[A-Za-z0-9][\w.-]*`)
	// requirement is a name with versions, markers and hashes: no option, folder or URL.
	requirement = regexp.MustCompile(`^[A-Za-z0-9][\w.-]*(\[[\w, .-]*\])?([ (]*[<>=!~][\w.*+<>=!~, ]*?\)?)? *(;[\w.<>=!~'" ()]*)?( +--hash[= ]\w+:\w+)*$`)
	archive     = regexp.MustCompile(`\.(whl|zip|tar|t?gz|bz2)\b`)
	remark      = regexp.MustCompile(`(?m)(^|[ \t])#.*`)
	separators  = strings.NewReplacer("_", "-", ".", "-")
)

// mergeList merges lists of Python's requirements.
func mergeList[T any](c *Change, was, now []T) []T {
	has := func(list []T, entry T) bool {
		return slices.ContainsFunc(list, func(other T) bool { return fmt.Sprint(other) == fmt.Sprint(entry) })
	}
	nameOf := func(entry T) string {
		if name := projectName.FindString(fmt.Sprint(entry)); name != "" {
			return separators.Replace(strings.ToLower(name))
		}
		return fmt.Sprint(entry)
	}
	merged := []T{}
	for _, entry := range now {
		switch text, isText := any(entry).(string); {
		case has(was, entry), !isText: // a group that includes another
		case !requirement.MatchString(text) || archive.MatchString(text):
			c.Foreign = append(c.Foreign, nameOf(entry))
			continue
		case text != "pytest": // which names the runner that is there already
			c.Packages = append(c.Packages, nameOf(entry))
		}
		merged = append(merged, entry)
	}
	for _, entry := range was {
		if !has(now, entry) {
			c.Packages = append(c.Packages, nameOf(entry))
		}
	}
	return merged
}

// requirementsIn gives one entry for each line that says something.
func requirementsIn(text string) (entries []string) {
	for line := range strings.Lines(strings.ReplaceAll(remark.ReplaceAllString(text, ""), "\\\n", " ")) {
		if entry := strings.Join(strings.Fields(line), " "); entry != "" {
			entries = append(entries, entry)
		}
	}
	return entries
}

func mergeRequirements(c *Change, before, after []byte) ([]byte, error) {
	was := requirementsIn(string(before))
	if merged := mergeList(c, was, requirementsIn(string(after))); !slices.Equal(merged, was) {
		return []byte(strings.Join(merged, "\n") + "\n"), nil
	}
	return nil, nil
}

var (
	installRequires = regexp.MustCompile(`(?m)^install[_-]requires *[=:](.*\n?(?:[ \t].*\n?|\n)*)`)
	options         = regexp.MustCompile(`(?m)^\[options\].*\n?`)
)

func mergeSetupCfg(c *Change, before, after []byte) ([]byte, error) {
	list := func(text []byte) []string {
		if m := installRequires.FindSubmatch(text); m != nil {
			return requirementsIn(string(m[1]))
		}
		return nil
	}
	base, _ := Parse("setup.cfg", installRequires.ReplaceAll(before, nil))
	candidate, _ := Parse("setup.cfg", installRequires.ReplaceAll(after, nil))
	c.Unseen = fmt.Sprint(base.Select("options.e*")) != fmt.Sprint(candidate.Select("options.e*")) // extras and entry points
	merged := mergeList(c, list(before), list(after))
	if slices.Equal(merged, list(before)) {
		return nil, nil
	}
	rest := installRequires.ReplaceAll(before, nil)
	if !options.Match(rest) {
		rest = append(rest, "\n[options]\n"...)
	}
	return options.ReplaceAllLiteral(rest, []byte("[options]\ninstall_requires =\n    "+strings.Join(merged, "\n    ")+"\n")), nil
}

var (
	listName = regexp.MustCompile(`(?i)^(\w*(require|depend|deps)\w*=|"(tests?|testing|dev)":)\[(""|,)*\]$`)
	// described matches the arguments of setup() that say nothing of how it installs.
	described = regexp.MustCompile(`,?\b(version|description|author\w*|url|python_requires|keywords|classifiers)=("[^"]*"|\[("[^"]*",?)*\])`)
)

// literalLists finds, by name, the lists of requirements that setup.py spells out.
func literalLists(file source.File) map[string]source.Item {
	lists := map[string]source.Item{}
	for item := range source.All(file.Items) {
		if name := item.Nodes[0].Text; listName.MatchString(strings.Replace(item.Code(), `"":`, fmt.Sprintf("%q:", name), 1)) {
			lists[name] = item
		}
	}
	return lists
}

// mergeSetupPy writes the values of the candidate's lists, never their text: an f-string is code.
func mergeSetupPy(c *Change, before, after []byte) ([]byte, error) {
	base, candidate := source.Read("setup.py", before), source.Read("setup.py", after)
	old, merged, changed := literalLists(base), string(before), false
	values := func(list source.Item) (entries []string) {
		for n := range source.Leaves(list.Nodes[min(2, len(list.Nodes)):]) {
			entries = append(entries, n.Text)
		}
		return entries
	}
	for name, list := range literalLists(candidate) {
		was, known := old[name]
		entries := mergeList(c, values(was), values(list))
		if slices.Equal(entries, values(was)) {
			continue
		}
		spelled, _ := json.Marshal(entries)
		if known {
			text := string(before[was.Start:was.End])
			key, _, _ := strings.Cut(text, "[")
			merged = strings.Replace(merged, text, key+string(spelled), 1)
		} else if at := strings.LastIndex(merged, "setup("); at >= 0 && name == "install_requires" {
			merged = merged[:at] + "setup(install_requires=" + string(spelled) + ", " + merged[at+len("setup("):]
		}
		changed = true
	}
	if c.Unseen = behaviour(base) != behaviour(candidate); !changed {
		return nil, nil
	}
	return []byte(merged), nil
}

// behaviour is the code of a setup.py, less its lists and its description.
func behaviour(file source.File) string {
	code := source.Item{Nodes: []source.Node{{Kind: source.Block, Text: "{", Items: file.Items}}}.String()
	for _, list := range literalLists(file) {
		code = strings.Replace(code, list.String(), "", 1)
	}
	return strings.NewReplacer(",", "", ";", "").Replace(described.ReplaceAllString(code, ""))
}
