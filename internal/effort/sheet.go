package effort

import (
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/proofloop/proofloop/internal/text"
)

const (
	mostSheetBytes = 4 << 20
	// mostTitleLines is how far down the header is looked for.
	mostTitleLines = 50
)

// Row is the hours that a team has recorded for one run.
type Row struct {
	Line  int
	Run   string
	Hours *float64 // nil: the cell is empty

	cell string
}

// The headings, once all but their letters are gone.
var (
	runHeading   = regexp.MustCompile(`^run(id)?$`)
	hoursHeading = regexp.MustCompile(`^(actual|recorded|logged|human)?(hours|hrs)(spent|worked|h)?$`)
	notLetter    = regexp.MustCompile(`[^a-z]`)
)

// ReadSheet reads a CSV file with the columns run and hours, as a person or a spreadsheet may have saved it. find gives
// the run that a cell names. A row that names none, such as a total, is given with no hours, whatever it holds.
func ReadSheet(file io.Reader, find func(cell string) (run string, found bool)) ([]Row, error) {
	data, err := io.ReadAll(io.LimitReader(transform.NewReader(file, unicode.BOMOverride(transform.Nop)), mostSheetBytes+1))
	if err != nil {
		return nil, err
	} else if len(data) > mostSheetBytes {
		return nil, fmt.Errorf("it is over the limit of %d MiB: keep only the columns run and hours", mostSheetBytes>>20)
	}
	h, err := findHeader(strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(string(data)))
	if err != nil {
		return nil, err
	}
	rows, err := h.rows(find)
	if err != nil {
		return nil, err
	} else if len(rows) == 0 {
		return nil, fmt.Errorf("there is no row below the header on line %d", h.line)
	}
	return rows, readHours(rows, h.below.Comma)
}

// header is the row that names the columns. It also shows what separates them.
type header struct {
	line       int // from 1
	cells      []string
	run, hours int
	below      *csv.Reader
}

func findHeader(sheet string) (header, error) {
	for line := 1; line <= mostTitleLines && sheet != ""; line++ {
		for _, separator := range ",;\t|" {
			// Blank lines stand for those above, so that the reader's line numbers are the file's.
			r := reader(strings.Repeat("\n", line-1)+sheet, separator)
			cells, err := r.Read()
			runs, hours := headed(cells, runHeading), headed(cells, hoursHeading)
			if err != nil || len(runs) == 0 || len(hours) == 0 { // a title need not be CSV
				continue
			}
			line, _ := r.FieldPos(0)
			for _, rivals := range [][]int{runs, hours} {
				if len(rivals) > 1 {
					return header{}, fmt.Errorf("line %d: either %q or %q could be the column to read: rename or remove one", line, text.Line(cells[rivals[0]], 40), text.Line(cells[rivals[1]], 40))
				}
			}
			r.LazyQuotes = separator == '\t' // with tabs, some spreadsheets quote nothing
			return header{line, cells, runs[0], hours[0], r}, nil
		}
		_, sheet, _ = strings.Cut(sheet, "\n")
	}
	return header{}, fmt.Errorf("none of its first %d lines is a header with the columns run and hours: add one, and save the sheet as CSV", mostTitleLines)
}

func headed(cells []string, heading *regexp.Regexp) (columns []int) {
	for i, cell := range cells {
		if heads(cell, heading) {
			columns = append(columns, i)
		}
	}
	return columns
}

func heads(cell string, heading *regexp.Regexp) bool {
	return heading.MatchString(notLetter.ReplaceAllString(strings.ToLower(cell), ""))
}

func reader(lines string, separator rune) *csv.Reader {
	r := csv.NewReader(strings.NewReader(lines))
	r.Comma, r.FieldsPerRecord, r.TrimLeadingSpace = separator, -1, separator != '\t' // which would swallow an empty cell
	return r
}

func (h header) rows(find func(string) (string, bool)) (rows []Row, err error) {
	first := map[string]int{}
	for {
		cells, err := h.below.Read()
		if errors.Is(err, io.EOF) {
			return rows, nil
		} else if err != nil {
			return nil, fmt.Errorf("%w: a cell that holds a quote must be in quotes, with its own doubled", err)
		}
		line, _ := h.below.FieldPos(0)
		named, hours := cellAt(cells, h.run), cellAt(cells, h.hours)
		run, found := find(named)
		switch {
		case h.below.LazyQuotes && slices.ContainsFunc(cells, func(cell string) bool { return strings.Contains(cell, "\t") }):
			return nil, fmt.Errorf("line %d has a quote that is never closed", line)
		case named == "" && hours == "", heads(named, runHeading) && heads(hours, hoursHeading): // or the header again, where sheets were joined
			continue
		case !found:
			rows = append(rows, Row{Line: line, Run: named})
			continue
		case slices.ContainsFunc(cells[min(len(h.cells), len(cells)):], func(extra string) bool { return strings.TrimSpace(extra) != "" }):
			return nil, fmt.Errorf("line %d has %d cells, and the header %d: put quotes around a cell that holds %q, such as hours with a decimal comma", line, len(cells), len(h.cells), h.below.Comma)
		case h.spills(cells):
			return nil, fmt.Errorf("line %d: the hours could be %s or %[2]s,%s: put quotes around hours with a decimal comma, or write %[2]s.0", line, hours, cells[h.hours+1])
		case first[run] > 0:
			return nil, fmt.Errorf("lines %d and %d are both of run %q, and may be parts or copies: give each run one row, with all of its hours", first[run], line, text.Line(run, 100))
		}
		rows, first[run] = append(rows, Row{Line: line, Run: run, cell: hours}), line
	}
}

func cellAt(cells []string, i int) string {
	if i >= len(cells) {
		return ""
	}
	return strings.TrimSpace(cells[i])
}

var (
	splitDecimal = regexp.MustCompile(`^\d+,\d{1,3}$`)
	wordsHeading = regexp.MustCompile(`^((note|comment|remark|description|detail|summary|task|name|author|person)s?|who|by|)$`)
)

// spills reports whether the decimals of a row's hours may have gone into the next column, which is not one for numbers.
func (h header) spills(cells []string) bool {
	next := h.hours + 1
	return h.below.Comma == ',' && next < len(cells) && splitDecimal.MatchString(cellAt(cells, h.hours)+","+cells[next]) && heads(cellAt(h.cells, next), wordsHeading)
}
