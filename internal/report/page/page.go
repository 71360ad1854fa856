// Package page writes a run as one HTML file that runs no script and fetches nothing.
package page

import (
	"cmp"
	"context"
	_ "embed"
	"encoding/base64"
	"html/template"
	"slices"
	"strings"
	"time"

	"github.com/proofloop/proofloop/internal/evidence"
	"github.com/proofloop/proofloop/internal/logbook"
	"github.com/proofloop/proofloop/internal/receipt"
	"github.com/proofloop/proofloop/internal/report"
	"github.com/proofloop/proofloop/internal/report/frame"
	"github.com/proofloop/proofloop/internal/store"
	"github.com/proofloop/proofloop/internal/text"
)

// The most of a transcript that a page holds, in bytes.
const (
	entryRoom = 32 << 10
	leastRoom = 512
	logRoom   = 4 << 20
)

// Page is what a report shows.
type Page struct {
	*receipt.Receipt
	Key string // the id of the key that signed the receipt; empty: none did
	// Unsigned says why there is no Key.
	Unsigned string
	Patch    []byte // from the base to the receipt's tree
	Log      []logbook.Entry
	// Screenshot is the PNG that App names.
	Screenshot []byte
}

var (
	//go:embed page.html
	markup string
	//go:embed page.css
	style string

	layout = template.Must(template.New("page").Funcs(template.FuncMap{
		"conclude": report.Conclude,
		"bindings": report.Bindings,
		"calls":    report.Calls,
		"cost":     report.Cost,
		"estimate": report.Estimate,
		"tokens":   report.Tokens,
		"place":    report.Place,
		"waiver":   report.Waiver,
		"reply":    report.Reply,
		"revision": report.Revision,
		"count":    text.Count,
		"line":     func(s string) string { return text.Line(s, 1000) },
		"duration": text.Duration,
		"seconds":  func(s float64) string { return text.Duration(time.Duration(s * float64(time.Second))) },
		"tone": func(t report.Tone) string {
			return [...]string{report.Plain: "doubt", report.Good: "pass", report.Bad: "fail"}[t]
		},
		"diff":     parseDiff,
		"chapters": chapters,
		"changed":  changedOutput,
	}).Parse(markup))
)

// Render gives the page's HTML.
func (p Page) Render() ([]byte, error) { return frame.Render(layout, p) }

// Head allows pictures only on a page that has one.
func (p Page) Head() template.HTML {
	if len(p.Screenshot) > 0 {
		return frame.HeadWithPictures(style)
	}
	return frame.Head(style)
}

// App is what the boot gate saw of the receipt's tree, if that booted.
func (p Page) App() *evidence.App {
	for _, record := range p.Gates() {
		if record.App != nil {
			return record.App
		}
	}
	return nil
}

// LoadScreenshot reads the picture of the app, if one was taken.
func (p *Page) LoadScreenshot(ctx context.Context, from *store.Store) (err error) {
	if app := p.App(); app != nil {
		p.Screenshot, err = from.Get(ctx, app.Screenshot)
	}
	return err
}

// Picture is the screenshot as an attribute, since a template would otherwise escape some of base64's letters.
func (p Page) Picture() template.HTMLAttr {
	return template.HTMLAttr(`src="data:image/png;base64,` + base64.StdEncoding.EncodeToString(p.Screenshot) + `"`)
}

// chapter is the log of the base, or of one attempt.
type chapter struct {
	Attempt int
	Entries []logbook.Entry
	Omitted int // entries
}

// chapters shares the room evenly, so that a talkative attempt cannot crowd out the last one's checks.
func chapters(log []logbook.Entry) (all []chapter) {
	for _, entry := range log {
		if len(all) == 0 || all[len(all)-1].Attempt != entry.Attempt {
			all = append(all, chapter{Attempt: entry.Attempt})
		}
		last := &all[len(all)-1]
		last.Entries = append(last.Entries, entry)
	}
	for i := range all {
		all[i].fit(logRoom / len(all))
	}
	return all
}

// fit shortens the entries, and if that is not enough drops the earliest: the checks come last.
func (c *chapter) fit(room int) {
	c.Omitted = max(0, len(c.Entries)-max(1, room/leastRoom))
	c.Entries = slices.Delete(c.Entries, 0, c.Omitted)
	for i, entry := range c.Entries {
		c.Entries[i].Title = cmp.Or(text.Line(entry.Title, 200), entry.Kind)
		c.Entries[i].Text = text.Clip(strings.Trim(entry.Text, "\n"), min(entryRoom, room/len(c.Entries)))
	}
}
