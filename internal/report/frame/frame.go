// Package frame is what every HTML report shares: its look, and a policy under which it runs no
// script and fetches nothing.
package frame

import (
	"crypto/sha256"
	_ "embed"
	"encoding/base64"
	"fmt"
	"html/template"
	"strings"

	"github.com/proofloop/proofloop/internal/text"
)

//go:embed frame.css
var common string

// Head is all of a page's head but its title. The policy allows the common style sheet followed by
// own, which is the page's and never a user's, and no other style: not even an attribute.
func Head(own string) template.HTML { return head(own, "") }

// HeadWithPictures is Head for a page that holds pictures as data.
func HeadWithPictures(own string) template.HTML { return head(own, "img-src data:; ") }

func head(own, allowed string) template.HTML {
	sheet := common + own
	sum := sha256.Sum256([]byte(sheet))
	return template.HTML(`<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; ` + allowed + `style-src 'sha256-` +
		base64.StdEncoding.EncodeToString(sum[:]) + `'; base-uri 'none'; form-action 'none'">
<meta name="viewport" content="width=device-width, initial-scale=1">
<style>` + sheet + `</style>`)
}

// Render fills in a layout.
func Render(layout *template.Template, data any) ([]byte, error) {
	var out strings.Builder
	if err := layout.Execute(&out, data); err != nil {
		return nil, fmt.Errorf("write the report: %w", err)
	}
	// The template escapes markup, but not the characters that reorder text or drive a terminal.
	return []byte(text.Inert(out.String())), nil
}
