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
	maxBytes = 256 << 10
	// maxTokens keeps the parser quick: its time grows with the square of the nesting.
	maxTokens = 10_000
)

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
	file, err := os.Open(copyPath)
	if err != nil {
		return nil, fault.BadInput("read the contract: %w", err)
	}
	defer file.Close()
	text, err := io.ReadAll(io.LimitReader(transform.NewReader(file, unicode.BOMOverride(transform.Nop)), maxBytes+1))
	if err != nil {
		return nil, fault.BadInput("read the contract: %w", err)
	}
	if len(text) > maxBytes {
		return nil, fault.BadInput("%s is larger than the limit of %d KiB for a contract", path, maxBytes>>10)
	}
	c := &Contract{Path: path, Text: bytes.ReplaceAll(text, []byte("\r\n"), []byte("\n")), lines: map[string]int{}}
	if err := c.parse(); err != nil {
		return nil, err
	}
	return c, c.validate()
}

func (c *Contract) parse() error {
	if !utf8.Valid(c.Text) || bytes.ContainsRune(c.Text, 0) {
		return fault.BadInput("%s is not UTF-8 text: save it as UTF-8", c.Path)
	}
	tokens := lexer.Tokenize(string(c.Text))
	if len(tokens) > maxTokens {
		return fault.BadInput("%s is larger than the limit of %d YAML tokens for a contract", c.Path, maxTokens)
	}
	file, err := parser.Parse(tokens, 0)
	if syntax, ok := errors.AsType[yaml.Error](err); ok && syntax.GetToken() != nil {
		// Quoted, so that a tab or a no-break space shows.
		at, lines := syntax.GetToken().Position.Line, strings.Split(string(c.Text), "\n")
		return c.errorAt(at, "this is not valid YAML (%s): %.100q", syntax.GetMessage(), lines[min(max(at, 1), len(lines))-1])
	} else if err != nil {
		return fault.BadInput("%s is not valid YAML: %w", c.Path, err)
	}
	var body ast.Node
	for _, document := range file.Docs {
		if document.Body == nil || document.Body.Type() == ast.DirectiveType {
			continue
		}
		if body != nil {
			return c.errorAt(lineOf(document.Body), "a second YAML document starts here; a contract is one")
		}
		body = document.Body
	}
	return bind(c, body)
}

// Errorf reports a mistake at a key, such as ladder[0].model, or at the nearest key above it that
// the file has. What came from a flag has no place.
func (c *Contract) Errorf(key, format string, args ...any) error {
	for key != "" {
		if line, ok := c.lines[key]; ok {
			return c.errorAt(line, format, args...)
		}
		key = key[:max(0, strings.LastIndexAny(key, ".["))]
	}
	return fault.BadInput(format, args...)
}

func (c *Contract) errorAt(line int, format string, args ...any) error {
	return fault.BadInput("%s:%d: %w", c.Path, line, fmt.Errorf(format, args...))
}

// HostPath resolves a path that the contract names: it is relative to the file.
func (c *Contract) HostPath(path string) string {
	if rest, ok := strings.CutPrefix(path, "~/"); ok {
		home, _ := os.UserHomeDir()
		return filepath.Join(home, rest)
	}
	if filepath.IsAbs(path) {
		return path
	}
	return filepath.Join(filepath.Dir(c.Path), path)
}
