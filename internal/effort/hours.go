package effort

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/proofloop/proofloop/internal/text"
)

var (
	decimal = regexp.MustCompile(`(?i)^\+?(\d*([.,]?)\d+(?:e[+-]?\d+)?)[\s\p{Zs}]*(?:h|hrs?|hours?)?$`)
	clock   = regexp.MustCompile(`^(\d+):([0-5]\d)(?::([0-5]\d))?$`)
	// grouped is a number whose mark could as well set off thousands.
	grouped = regexp.MustCompile(`^[1-9]\d{0,2}[.,]\d{3}$`)
)

// readHours reads the column as a whole, since its plain numbers show which mark is the decimal one.
func readHours(rows []Row, separator rune) error {
	decimalMarks := map[string]bool{}
	for _, row := range rows {
		if m := decimal.FindStringSubmatch(row.cell); m != nil && m[2] != "" && !grouped.MatchString(m[1]) {
			decimalMarks[m[2]] = true
		}
	}
	if len(decimalMarks) == 0 && separator == ',' { // where the comma is the decimal mark, spreadsheets separate with another
		decimalMarks["."] = true
	}
	for i, row := range rows {
		if row.cell == "" {
			continue
		}
		hours, err := hoursIn(row.cell, decimalMarks)
		if err != nil {
			return fmt.Errorf("line %d: the hours %q %w", row.Line, text.Line(row.cell, 40), err)
		}
		rows[i].Hours = &hours
	}
	return nil
}

func hoursIn(cell string, decimalMarks map[string]bool) (hours float64, err error) {
	if m := clock.FindStringSubmatch(cell); m != nil {
		d, _ := time.ParseDuration(m[1] + "h" + m[2] + "m0" + m[3] + "s") // zero, if it is too long
		hours = d.Hours()
	} else if m := decimal.FindStringSubmatch(cell); m != nil {
		if grouped.MatchString(m[1]) && (len(decimalMarks) != 1 || !decimalMarks[m[2]]) {
			return 0, fmt.Errorf("could be a fraction or thousands, since %q is the decimal mark in some countries only: give them with one or two decimals", m[2])
		}
		hours, _ = strconv.ParseFloat(strings.Replace(m[1], ",", ".", 1), 64) // infinite, if it is too large
	}
	if hours < LeastHours || hours > MostHours {
		return 0, fmt.Errorf("must be a number from %v to %d, such as 1.5, 1,5 or 1:30: leave the cell empty if they are not known", LeastHours, MostHours)
	}
	return hours, nil
}
