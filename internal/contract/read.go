package contract

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"unicode/utf8"

	"github.com/goccy/go-yaml"
	"github.com/goccy/go-yaml/ast"
	"github.com/goccy/go-yaml/lexer"
	"github.com/goccy/go-yaml/parser"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/proofloop/proofloop/internal/fault"
)

const (
	maxBytes      = 256 << 10
	maxNamedBytes = 16 << 20
	// maxTokens keeps the parser quick: its time grows with the square of the nesting.
	maxTokens = 10_000
)

// Document is the file that something was read from. It is empty for a contract made of flags.
type Document struct {
	Path  string
	Text  []byte
	kind  string         // such as "contract"
	lines map[string]int // by key, such as ladder[0].model
}

// one is the kind with its article.
func (d *Document) one() string {
	if strings.IndexAny(d.kind, "aeiou") == 0 {
		return "an " + d.kind
	}
	return "a " + d.kind
}

// Find looks for a repo's contract in dir and the folders above it, up to root.
func Find(dir, root string) (path string, found bool) {
	for {
		path = filepath.Join(dir, FileName)
		if _, err := os.Stat(path); err == nil {
			return path, true
		}
		if dir == root || dir == filepath.Dir(dir) {
			return "", false
		}
		dir = filepath.Dir(dir)
	}
}

// Read reads and validates a contract.
func Read(path string) (*Contract, error) { return ReadCopy(path, path) }

// ReadCopy reads the contract at path from another copy of it, such as an earlier commit's.
func ReadCopy(path, copyPath string) (*Contract, error) {
	c := &Contract{Document: Document{Path: path, kind: "contract"}}
	if err := c.read(copyPath, c); err != nil {
		return nil, err
	}
	return c, c.validate()
}

// read fills the struct that into points to.
func (d *Document) read(from string, into any) error {
	file, err := os.Open(from)
	if err != nil {
		return fault.BadInput("read the %s: %w", d.kind, err)
	}
	defer file.Close()
	text, err := io.ReadAll(io.LimitReader(transform.NewReader(file, unicode.BOMOverride(transform.Nop)), maxBytes+1))
	if err != nil {
		return fault.BadInput("read the %s: %w", d.kind, err)
	}
	if len(text) > maxBytes {
		return fault.BadInput("%s is larger than the limit of %d KiB for %s", d.Path, maxBytes>>10, d.one())
	}
	d.Text, d.lines = bytes.ReplaceAll(text, []byte("\r\n"), []byte("\n")), map[string]int{}
	return d.parse(into)
}

func (d *Document) parse(into any) error {
	if !utf8.Valid(d.Text) || bytes.ContainsRune(d.Text, 0) {
		return fault.BadInput("%s is not UTF-8 text: save it as UTF-8", d.Path)
	}
	tokens := lexer.Tokenize(string(d.Text))
	if len(tokens) > maxTokens {
		return fault.BadInput("%s is larger than the limit of %d YAML tokens for %s", d.Path, maxTokens, d.one())
	}
	file, err := parser.Parse(tokens, 0)
	if syntax, ok := errors.AsType[yaml.Error](err); ok && syntax.GetToken() != nil {
		// Quoted, so that a tab or a no-break space shows.
		at, lines := syntax.GetToken().Position.Line, strings.Split(string(d.Text), "\n")
		return d.errorAt(at, "this is not valid YAML (%s): %.100q", syntax.GetMessage(), lines[min(max(at, 1), len(lines))-1])
	} else if err != nil {
		return fault.BadInput("%s is not valid YAML: %w", d.Path, err)
	}
	var body ast.Node
	for _, document := range file.Docs {
		if document.Body == nil || document.Body.Type() == ast.DirectiveType {
			continue
		}
		if body != nil {
			return d.errorAt(lineOf(document.Body), "a second YAML document starts here; %s is one", d.one())
		}
		body = document.Body
	}
	return bind(d, body, into)
}

// Errorf reports a mistake at a key, such as ladder[0].model, or at the nearest key above it that
// the file has. What came from a flag has no place.
func (d *Document) Errorf(key, format string, args ...any) error {
	for key != "" {
		if line, ok := d.lines[key]; ok {
			return d.errorAt(line, format, args...)
		}
		key = key[:max(0, strings.LastIndexAny(key, ".["))]
	}
	return fault.BadInput(format, args...)
}

func (d *Document) errorAt(line int, format string, args ...any) error {
	return fault.BadInput("%s:%d: %w", d.Path, line, fmt.Errorf(format, args...))
}

// HostPath resolves a path that the contract names: it is relative to the file.
func (d *Document) HostPath(path string) string {
	if rest, ok := strings.CutPrefix(path, "~/"); ok {
		home, _ := os.UserHomeDir()
		return filepath.Join(home, rest)
	}
	if filepath.IsAbs(path) {
		return path
	}
	return filepath.Join(filepath.Dir(d.Path), path)
}

// FileOrText reads a value that is the path of a file, or else is itself the text. One with no space in
// it is always taken for a path, so that a mistyped one is an error.
func (d *Document) FileOrText(key, value string) (content []byte, isFile bool, err error) {
	if _, err := os.Stat(d.HostPath(value)); err != nil && strings.ContainsAny(value, " \n") {
		return []byte(value), false, nil
	}
	if info, err := os.Stat(d.HostPath(value)); err == nil && info.Size() > maxNamedBytes {
		return nil, true, d.Errorf(key, "%s is larger than the limit of %d MiB", value, maxNamedBytes>>20)
	}
	if content, err = os.ReadFile(d.HostPath(value)); err != nil {
		return nil, true, d.Errorf(key, "%s must name a file: %w", key, err)
	}
	return content, true, nil
}
