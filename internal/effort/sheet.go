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

// ReadSheet reads a CSV file with the columns run and hours, as a person or a spreadsheet may have saved it.
func ReadSheet(file io.Reader) ([]Row, error) {
	data, err := io.ReadAll(io.LimitReader(transform.NewReader(file, unicode.BOMOverride(transform.Nop)), mostSheetBytes+1))
	if err != nil {
		return nil, err
	} else if len(data) > mostSheetBytes {
		return nil, fmt.Errorf("it is over the limit of %d MiB: keep only the columns run and hours", mostSheetBytes>>20)
	}
	lines := strings.SplitAfterN(strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(string(data)), "\n", mostTitleLines+1)
	h, err := findHeader(lines[:min(len(lines), mostTitleLines)])
	if err != nil {
		return nil, err
	}
	// Blank lines stand for those above, so that the reader's line numbers are the file's.
	rows, err := h.rows(strings.Repeat("\n", h.line) + strings.Join(lines[h.line:], ""))
	if err != nil {
		return nil, err
	} else if len(rows) == 0 {
		return nil, fmt.Errorf("there is no row below the header on line %d", h.line)
	}
	return rows, readHours(rows, h.separator)
}

// header is the line that names the columns. It also shows what separates them.
type header struct {
	line       int // from 1
	separator  rune
	columns    int
	run, hours int
}

func findHeader(lines []string) (header, error) {
	for i, line := range lines {
		for _, separator := range ",;\t|" {
			cells, _ := reader(line, separator).Read() // a title need not be CSV
			runs, hours := headed(cells, runHeading), headed(cells, hoursHeading)
			if len(runs) == 0 || len(hours) == 0 {
				continue
			}
			for _, rivals := range [][]int{runs, hours} {
				if len(rivals) > 1 {
					return header{}, fmt.Errorf("line %d: either %q or %q could be the column to read: rename or remove one", i+1, text.Line(cells[rivals[0]], 40), text.Line(cells[rivals[1]], 40))
				}
			}
			return header{i + 1, separator, len(cells), runs[0], hours[0]}, nil
		}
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

func (h header) rows(body string) (rows []Row, err error) {
	r, first := reader(body, h.separator), map[string]int{}
	for {
		cells, err := r.Read()
		if errors.Is(err, io.EOF) {
			return rows, nil
		} else if err != nil {
			return nil, err
		}
		line, _ := r.FieldPos(0)
		cell := func(i int) string {
			return strings.TrimSpace(strings.Join(cells[min(i, len(cells)):min(i+1, len(cells))], ""))
		}
		row := Row{Line: line, Run: cell(h.run), cell: cell(h.hours)}
		switch {
		case row.Run == "" && row.cell == "", heads(row.Run, runHeading) && heads(row.cell, hoursHeading): // or the header again, where sheets were joined
			continue
		case slices.ContainsFunc(cells[min(h.columns, len(cells)):], func(extra string) bool { return strings.TrimSpace(extra) != "" }):
			return nil, fmt.Errorf("line %d has %d cells, and the header %d: put quotes around a cell that holds %q, such as hours with a decimal comma", line, len(cells), h.columns, h.separator)
		case row.Run != "" && first[row.Run] > 0:
			return nil, fmt.Errorf("lines %d and %d are both of run %q, and may be parts or copies: give each run one row, with all of its hours", first[row.Run], line, text.Line(row.Run, 100))
		}
		rows, first[row.Run] = append(rows, row), line
	}
}
