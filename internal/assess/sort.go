package assess

import "strings"

// Sort says what one file is, from its path and its text alone. Made means that a tool or another project wrote it.
func Sort(name, text string) (isTest, made bool) {
	f := &file{path: name, language: languageOf(name), role: newLayout(nil, ".", marks{}).roleOf(name), lines: strings.Count(text, "\n") + 1}
	r := marks{}.review(f, text)
	return r == test, r >= fixture
}
