package starter

import (
	"encoding/json"
	"fmt"
	"os"
	"regexp"
	"strings"

	"github.com/charmbracelet/lipgloss"
	"github.com/charmbracelet/x/ansi"
	"golang.org/x/term"

	"github.com/proofloop/proofloop/internal/report"
)

// stream is stdout or stderr. Only a terminal gets colour and a live line.
type stream struct {
	*os.File
	terminal bool
	styles   *lipgloss.Renderer
	live     bool // the cursor is on a line that the next output replaces
}

func newStream(file *os.File) *stream {
	terminal := term.IsTerminal(int(file.Fd())) && os.Getenv("TERM") != "dumb"
	return &stream{File: file, terminal: terminal, styles: lipgloss.NewRenderer(file)}
}

func (s *stream) line(text string) {
	s.clear()
	fmt.Fprintln(s, text)
}

// show replaces the live line. It is cut to fit, since one that wraps could not be replaced.
func (s *stream) show(text string) {
	width, _, _ := term.GetSize(int(s.Fd()))
	fmt.Fprint(s, "\r"+ansi.Truncate(text, max(width, 20)-1, "…")+ansi.EraseLineRight)
	s.live = true
}

func (s *stream) clear() {
	if s.live {
		fmt.Fprint(s, "\r"+ansi.EraseLineRight)
		s.live = false
	}
}

func (s *stream) toned(line report.Line) string {
	colour, ok := map[report.Tone]lipgloss.Color{report.Good: "2", report.Bad: "1"}[line.Tone]
	if !ok || !s.terminal || strings.Contains(line.Text, "\n") {
		return line.Text
	}
	return s.styles.NewStyle().Foreground(colour).TabWidth(lipgloss.NoTabConversion).Render(line.Text)
}

func (s *stream) summary(summary report.Summary) {
	s.line(s.toned(summary.Headline))
	width := 0
	for _, row := range summary.Rows {
		width = max(width, len(row[0]))
	}
	for _, row := range summary.Rows {
		// Indented, so that no line of an agent's can pass for one of ours.
		s.line(fmt.Sprintf("  %-*s  %s", width, row[0], strings.ReplaceAll(row[1], "\n", "\n"+strings.Repeat(" ", width+4))))
	}
}

func (s *stream) encode(value any) error {
	var data strings.Builder
	encoder := json.NewEncoder(&data)
	encoder.SetIndent("", "  ")
	encoder.SetEscapeHTML(false)
	if err := encoder.Encode(value); err != nil {
		return err
	}
	_, err := s.WriteString(unescapedControl.ReplaceAllStringFunc(data.String(), func(c string) string { return fmt.Sprintf(`\u%04x`, []rune(c)[0]) }))
	return err
}

// unescapedControl matches the characters that a terminal obeys and that JSON need not escape.
var unescapedControl = regexp.MustCompile(`[\x{7f}-\x{9f}\x{61c}\x{200e}\x{200f}\x{202a}-\x{202e}\x{2066}-\x{2069}]`)
