package starter

import (
	"bufio"
	"context"
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"golang.org/x/term"

	"github.com/proofloop/proofloop/internal/contract"
	"github.com/proofloop/proofloop/internal/fault"
	"github.com/proofloop/proofloop/internal/text"
)

// trust makes sure that the user has agreed to a contract that was found in a repo, if it reaches
// beyond the sandbox. Anyone who can push to the repo could have written it.
func (a *app) trust(ctx context.Context, c *contract.Contract) error {
	reaches := strings.Join(c.Reaches(), ", ")
	// The path counts too, since the same text elsewhere names other files.
	agreement := filepath.Join(a.home.Trusted(), fmt.Sprintf("%x", sha256.Sum256(fmt.Appendf(nil, "%s\x00%s", c.Path, c.Text))))
	if _, err := os.Stat(agreement); err == nil || reaches == "" {
		return nil
	}
	refusal := fault.BadInput("%s reaches outside the sandbox (with %s), and you have not agreed to this text of it: "+
		"read it, then name it with -f, or run this in a terminal", c.Path, reaches)
	if !a.stderr.terminal || !term.IsTerminal(int(a.stdin.Fd())) {
		return refusal
	}
	a.stderr.line(text.Inert(string(c.Text)))
	fmt.Fprintf(a.stderr, "%s can use your files, keys or money (with %s). Trust this text of it? [y/N] ", text.Inert(c.Path), reaches)
	if answer := a.readAnswer(ctx); answer != "y" && answer != "yes" {
		return refusal
	}
	if err := os.MkdirAll(a.home.Trusted(), 0o700); err != nil {
		return err
	}
	return os.WriteFile(agreement, []byte(c.Path+"\n"), 0o600)
}

// readAnswer reads a line in lower case. Ctrl-C is an empty one.
func (a *app) readAnswer(ctx context.Context) string {
	typed := make(chan string, 1)
	go func() {
		line, _ := bufio.NewReader(a.stdin).ReadString('\n')
		typed <- strings.ToLower(strings.TrimSpace(line))
	}()
	select {
	case answer := <-typed:
		return answer
	case <-ctx.Done():
		return ""
	}
}
