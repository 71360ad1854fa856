package spec

import (
	"bytes"
	"cmp"
	"html"
	"regexp"
	"slices"
	"sort"
	"strings"

	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/extension"
	table "github.com/yuin/goldmark/extension/ast"
	goldtext "github.com/yuin/goldmark/text"
	"github.com/yuin/goldmark/util"
)

// maxLine is as much of a line as is read.
const maxLine = 2000

// passage is a heading, a paragraph, an item, a table's row or a line of a block of code.
type passage struct {
	text     string // with code in backticks, a row's cells between bars, and no other markup
	line     int
	entry    bool // it is a heading, an item or a row
	heading  bool
	language string   // of a block of code, or "text" if that names none; empty in prose
	prompts  bool     // some line of its block has a shell's prompt
	indented bool     // in its block, or in a list within a list
	under    []string // the headings that it stands under, and what leads into its list or block
}

func (p passage) in(section *regexp.Regexp) bool {
	return slices.ContainsFunc(p.under, section.MatchString)
}

// section is the heading or the lead-in that is closest to it.
func (p passage) section() string { return append([]string{""}, p.under...)[len(p.under)] }

// elsewhere heads what is not asked of the project as it now is.
var elsewhere = regexp.MustCompile(`(?i:out[- ]of[- ]scope|non[- ]?goals?|not (in scope|included|supported|planned|implemented|required|yet)|won.t (do|have|fix)` +
	`|^\W*(future|later|planned|ideas?|backlog|deprecated|removed|legacy|rejected|nice[- ]to[- ]haves?)` +
	`( (and|or|removed|api|(feature|endpoint|route|command|function|method|version|release|addition|extension|idea|change|consideration|direction|phase)s?|scope|work))*( (in|for|since|from) [^/]*| ?[(:][^/]*|\W*)$|road ?map|future (work|plans?|enhancements?|improvements?)|coming soon|next steps` +
	`|change ?log|release notes|breaking changes|alternatives|prior art|related projects|see also|migrat\w+ (from|guide)|prerequisites|troubleshooting|cheat ?sheet` +
	`|(third[- ]party|external|upstream) (apis?|services?|endpoints?|dependencies))|^\W*(TODOs?|To[- ][Dd]o)\W*$`)

const maxSkipped = 20

func parseMarkdown(text string) (s Spec) {
	r := reader{source: tame(text)}
	for at, b := range r.source {
		if b == '\n' {
			r.lineEnds = append(r.lineEnds, at)
		}
	}
	r.blocks(goldmark.New(goldmark.WithExtensions(extension.Table, extension.Strikethrough)).Parser().Parse(goldtext.NewReader(r.source)), nil)
	s.title = strings.ToLower(r.title)
	passages := slices.DeleteFunc(r.passages, func(p passage) bool {
		i := slices.IndexFunc(p.under, elsewhere.MatchString)
		if i >= 0 && len(s.Skipped) < maxSkipped && !slices.Contains(s.Skipped, p.under[i]) && len(endpointsIn(p, nil)) > 0 {
			s.Skipped = append(s.Skipped, p.under[i])
		}
		return i >= 0
	})
	var hosts []string
	for _, p := range passages {
		hosts = append(hosts, s.readBases(p)...)
	}
	for _, p := range passages {
		s.Claims = append(s.Claims, slices.Concat(endpointsIn(p, hosts), commandsIn(p), symbolsIn(p))...)
		if len(s.Claims) > 10*MaxClaims {
			break
		}
	}
	// A path with no method that others are under is their prefix.
	s.Claims = slices.DeleteFunc(s.Claims, func(c Claim) bool {
		return c.Kind == Endpoint && c.Words[0] == "" && slices.Contains(s.Bases, c.Words[1])
	})
	return s
}

// tame cuts long lines short, on which a parser of Markdown can take quadratic time.
func tame(text string) (tamed []byte) {
	for line := range strings.Lines(text) {
		if len(line) > maxLine {
			line = line[:maxLine] + "\n"
		}
		tamed = append(tamed, line...)
	}
	return tamed
}

type reader struct {
	source   []byte
	lineEnds []int
	title    string
	headings [7]string // by level
	passages []passage
}

func (r *reader) lineAt(offset int) int { return sort.SearchInts(r.lineEnds, offset) + 1 }

func (r *reader) under(leads []string) []string {
	return slices.DeleteFunc(slices.Concat(r.headings[:], leads), func(heading string) bool { return heading == "" })
}

// blocks reads the children of a document, a list, an item or a quote.
func (r *reader) blocks(parent ast.Node, leads []string) {
	var lead []string // a paragraph that introduces what follows it
	for n := parent.FirstChild(); n != nil; n = n.NextSibling() {
		around := slices.Concat(leads, lead)
		switch lead = nil; n := n.(type) {
		case *ast.Heading:
			text := r.inline(n)
			clear(r.headings[n.Level:])
			if !elsewhere.MatchString(text) {
				r.add(n, text, true, nil)
			}
			r.headings[n.Level], r.title = text, cmp.Or(r.title, text)
		case *ast.Paragraph, *ast.TextBlock:
			text := r.inline(n)
			r.add(n, text, parent.Kind() == ast.KindListItem && n.PreviousSibling() == nil, leads)
			if last := text[strings.LastIndexByte(text, '\n')+1:]; strings.HasSuffix(last, ":") || len(last) < 30 {
				lead = []string{last[strings.LastIndex(last, ". ")+1:]}
			}
		case *ast.FencedCodeBlock:
			r.code(n, strings.ToLower(string(n.Language(r.source))), around)
		case *ast.CodeBlock:
			r.code(n, "", around)
		case *table.Table:
			r.rows(n, around)
		default:
			if len(around) < maxLeads {
				r.blocks(n, around)
			}
		}
	}
}

const maxLeads = 20

// add makes a passage of each line.
func (r *reader) add(n ast.Node, text string, entry bool, leads []string) {
	if n.Lines().Len() == 0 {
		return
	}
	line, under := r.lineAt(n.Lines().At(0).Start), r.under(leads)
	nested := entry && n.Parent().Kind() == ast.KindListItem && n.Parent().Parent().Parent().Kind() == ast.KindListItem
	var sentence string // a line that goes on from the last is read with it
	for i, part := range strings.Split(text, "\n") {
		if i > 0 && len(sentence) < maxLine && !strings.HasSuffix(sentence, ".") && runsOn.MatchString(sentence) && !entryLine.MatchString(sentence) {
			sentence += " " + part
			r.passages[len(r.passages)-1].text = sentence
			continue
		}
		sentence = part
		r.passages = append(r.passages, passage{text: part, line: line + i, entry: entry && i == 0, heading: n.Kind() == ast.KindHeading, indented: nested, under: under})
	}
}

var (
	runsOn    = regexp.MustCompile(`[a-z,]$`)
	entryLine = regexp.MustCompile("^`?(" + verb + ")\\b")
)

func (r *reader) code(n ast.Node, language string, leads []string) {
	under, block := r.under(leads), string(n.Lines().Value(r.source))
	if foreignHost(block) {
		return
	}
	prompts, continued := strings.Contains("\n"+block, "\n$ "), false
	for i := range n.Lines().Len() {
		segment := n.Lines().At(i)
		raw := string(segment.Value(r.source))
		text, continues := strings.CutSuffix(strings.TrimSpace(raw), `\`)
		if last := len(r.passages) - 1; continued && len(r.passages[last].text) < maxLine {
			r.passages[last].text += " " + text
		} else {
			r.passages = append(r.passages, passage{
				text: text, line: r.lineAt(segment.Start), language: cmp.Or(language, "text"), prompts: prompts, indented: strings.IndexAny(raw, " \t") == 0, under: under,
			})
		}
		continued = continues
	}
}

func (r *reader) rows(t *table.Table, leads []string) {
	for row := t.FirstChild(); row != nil; row = row.NextSibling() {
		p := passage{entry: true, under: r.under(leads)}
		var cells []string
		for cell := row.FirstChild(); cell != nil; cell = cell.NextSibling() {
			if cells = append(cells, r.inline(cell)); cell.Lines().Len() > 0 {
				p.line = r.lineAt(cell.Lines().At(0).Start)
			}
		}
		if p.text = strings.Join(cells, " | "); row.Kind() == table.KindTableHeader {
			leads = append(slices.Clip(leads), cells[0])
		} else {
			r.passages = append(r.passages, p)
		}
	}
}

// inline is a block's text, less what is struck out.
func (r *reader) inline(block ast.Node) string {
	var text strings.Builder
	_ = ast.Walk(block, func(n ast.Node, entering bool) (ast.WalkStatus, error) {
		switch n := n.(type) {
		case *table.Strikethrough, *ast.Image:
			return ast.WalkSkipChildren, nil
		case *ast.CodeSpan:
			text.WriteByte('`')
		case *ast.RawHTML: // as in /orders/<id>
			if tag := n.Segments.Value(r.source); entering && strings.HasSuffix(text.String(), "/") && !bytes.HasPrefix(tag, []byte("</")) {
				text.Write(tag)
			}
		case *ast.Text:
			if !entering {
				break
			}
			written := string(n.Value(r.source))
			if !n.IsRaw() {
				written = html.UnescapeString(string(util.UnescapePunctuations([]byte(written))))
			}
			if text.WriteString(strings.ReplaceAll(written, "\n", " ")); n.SoftLineBreak() || n.HardLineBreak() {
				text.WriteByte('\n')
			}
		}
		return ast.WalkContinue, nil
	})
	return strings.TrimSpace(text.String())
}
