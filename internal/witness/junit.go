package witness

import (
	"bytes"
	"cmp"
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"strings"

	"golang.org/x/text/encoding/htmlindex"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/proofloop/proofloop/internal/tree"
)

// A junitNode is any element of a report, since dialects nest them as they please.
type junitNode struct {
	XMLName  xml.Name
	Name     string      `xml:"name,attr"`
	Class    string      `xml:"classname,attr"`
	File     string      `xml:"file,attr"`
	Status   string      `xml:"status,attr"`
	Message  string      `xml:"message,attr"`
	Children []junitNode `xml:",any"`
}

// ReadJUnit reads reports in any dialect of JUnit XML. One that is missing or malformed is an error.
func ReadJUnit(reports tree.Files) (Account, error) {
	var l ledger
	for _, report := range reports {
		root, err := parseJUnit(report.Content)
		if err != nil {
			return Account{}, fmt.Errorf("read the JUnit report %s: %w", report.Path, err)
		}
		l.Runners = append(l.Runners, JUnit)
		root.read(&l, nil, "")
	}
	return l.account(), nil
}

func parseJUnit(content []byte) (root junitNode, err error) {
	// A byte order mark outranks the declaration, which cannot be read before it is obeyed.
	text, _, err := transform.Bytes(unicode.BOMOverride(transform.Nop), content)
	if err != nil {
		return root, err
	}
	decoded := !bytes.Equal(text, content)
	// Runners copy the colours of a test's output into their reports, though XML forbids it.
	decoder := xml.NewDecoder(bytes.NewReader(bytes.ReplaceAll(text, []byte("\x1b"), nil)))
	decoder.CharsetReader = func(label string, input io.Reader) (io.Reader, error) {
		if decoded || strings.HasPrefix(strings.ToLower(label), "utf-16") {
			return input, nil
		}
		charset, err := htmlindex.Get(label)
		if err != nil {
			return nil, err
		}
		return charset.NewDecoder().Reader(input), nil
	}
	if err := decoder.Decode(&root); errors.Is(err, io.EOF) {
		return root, errors.New("it holds no XML")
	} else if err != nil {
		return root, err
	}
	if kind := root.XMLName.Local; kind != "testsuites" && kind != "testsuite" {
		return root, fmt.Errorf("it begins with <%s>, not <testsuites> or <testsuite>", kind)
	}
	// A second document would hold results that went unread.
	if err := decoder.Decode(&junitNode{}); !errors.Is(err, io.EOF) {
		return root, cmp.Or(err, errors.New("it holds more than one document"))
	}
	return root, nil
}

func (n junitNode) read(l *ledger, suites []string, file string) {
	file = cmp.Or(n.File, file)
	switch n.XMLName.Local {
	case "testcase":
		n.readCase(l, strings.Join(suites, " > "), file)
		return
	case "testsuite":
		if n.Name != "" {
			suites = append(suites, n.Name)
		}
	}
	for _, child := range n.Children {
		child.read(l, suites, file)
	}
}

func (n junitNode) readCase(l *ledger, suite, file string) {
	outcome := Passed
	switch strings.ToLower(n.Status) {
	case "notrun", "disabled", "skipped":
		outcome = Skipped
	case "fail", "failed":
		outcome = Failed
	}
	for _, child := range n.Children {
		switch kind := child.XMLName.Local; {
		case kind == "error" && child.Message == "collection failure": // pytest's
			l.Broken = append(l.Broken, n.Name)
			return
		case kind == "failure", kind == "error":
			outcome = Failed
		case kind == "skipped":
			outcome = worse(outcomes, outcome, Skipped)
		}
	}
	// Node gives every test the class "test", and jest-junit repeats the test's name.
	class := n.Class
	if class == "" || class == "test" || class == n.Name {
		class = suite
	}
	name := n.Name
	if class != "" {
		name = class + "::" + name
	}
	family := name
	if at := strings.IndexAny(n.Name, "[(/"); at > 0 {
		family = name[:len(name)-len(n.Name)+at]
	}
	l.Tests = append(l.Tests, Test{Name: name, Runner: JUnit, Unit: cmp.Or(file, class), Family: family, Outcome: outcome, Witness: Unplaced})
}
