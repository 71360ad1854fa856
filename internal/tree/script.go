package tree

import (
	"bytes"
	"regexp"
)

var shellLine = regexp.MustCompile(`^\x{feff}?#![^\n]*[/ ](a|ba|da|k|z)?sh\s`)

// CRLFScripts lists the shell scripts that were saved for Windows. The one named is one whatever it starts with.
func (files Files) CRLFScripts(script string) (names []string) {
	for _, file := range files {
		if (file.Path == script || shellLine.Match(file.Content[:min(len(file.Content), 256)])) && crlf(file.Content) {
			names = append(names, file.Path)
		}
	}
	return names
}

// crlf passes over a stray CRLF, such as one in a here-document, which is data.
func crlf(script []byte) bool {
	first, _, _ := bytes.Cut(script, []byte("\n"))
	return bytes.HasSuffix(first, []byte("\r")) || 2*bytes.Count(script, []byte("\r\n")) > bytes.Count(script, []byte("\n"))
}
