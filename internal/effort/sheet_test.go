package effort

import (
	"crypto/rand"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/text/encoding/unicode"
)

func aOrB(cell string) (string, bool) { return cell, cell == "a" || cell == "b" }

func TestASheetIsReadHoweverItWasSaved(t *testing.T) {
	wide, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String("run\tnote\thours\r\na\t\t1,5\r\nb\t\t2,125\r\n")
	require.NoError(t, err)
	for name, sheet := range map[string]string{
		"plain":      "run,hours\na,1.5\nb,2.125",
		"BOM":        "\ufeff\"Run ID\",\"Actual Hours\"\r\n\"a\",\"1.5\"\r\n\"b\",\"2.125\"\r\n",
		"UTF-16":     wide,
		"semicolons": "sep=;\nOur \"hours\", by run;;\n;;\nHOURS;RUN;Who\n1,5;a;J\xfcrgen\n;;\n\n2,125;b;\"x;\ny\"\n",
		"quoted":     "run, hours\ra, \"1,5\"\rb, \"2,125\"\r",
		"wrapped":    "\"Ticket\nno\",run,hours,\"Notes\n(optional)\"\n1,a,1.5\n2,b,2.125\n",
		"totals":     "run,hours\na,1.5\nSubtotal,1\nb,2.125\nSubtotal,2\nTotal,\"1,312.50\"\n,1200\nSaved today, by us, here\n",
		"inches":     "run\thours\tnote\na\t1.5\ta 27\" monitor\nb\t2.125\n",
		"clock":      "run,hours\na,1:30\nb,02:07:30,\n",
		"units":      "run_id,hours\na,1.5 h\nrun_id,hours\nb,2.125hrs\n",
	} {
		rows, err := ReadSheet(strings.NewReader(sheet), aOrB)
		require.NoError(t, err, name)
		read := map[string]float64{}
		for _, row := range rows {
			if row.Hours != nil {
				read[row.Run] = *row.Hours
			}
		}
		assert.Equal(t, map[string]float64{"a": 1.5, "b": 2.125}, read, name)
	}
}

func TestAnEmptyCellIsNotZero(t *testing.T) {
	rows, err := ReadSheet(strings.NewReader("title\n\nrun,hours\n\na\n"), aOrB)
	require.NoError(t, err)
	assert.Equal(t, []Row{{Line: 5, Run: "a"}}, rows)
}

func TestASheetThatIsInDoubtIsRefusedWithTheCause(t *testing.T) {
	for sheet, cause := range map[string]string{
		"":                                     "a header with the columns run and hours",
		"a,1\n":                                "a header with the columns run and hours",
		"run,hours\n":                          "no row below the header on line 1",
		"run,hours,actual hours\n":             `either "hours" or "actual hours"`,
		"title\nrun,hours\na,1,5\n":            "line 3 has 3 cells, and the header 2",
		"run;hours\na;1,250\n":                 `line 2: the hours "1,250" could be a fraction or thousands`,
		"run;hours\na;1,5\nb;1.250\n":          `line 3: the hours "1.250" could be a fraction or thousands`,
		"run,hours\na,1\nb,1\na,2\n":           `lines 2 and 4 are both of run "a"`,
		"run,hours\na,\"1\nb,2\n":              "line 2",
		"run,hours,note\na,1,5\n":              "line 2: the hours could be 1 or 1,5",
		"run,hours,\na,1,5\n":                  "could be 1 or 1,5",
		"run\thours\tnote\na\t1\t\"so\nb\t2\n": "line 2 has a quote that is never closed",
		"run,hours\na,0\n":                     "must be a number from 0.01 to 1000",
		"run,hours\na,-1\n":                    "must be a number",
		"run,hours\na,NaN\n":                   "must be a number",
		"run,hours\na,1e999\n":                 "must be a number",
		"run,hours\na,\x1b[2J30 mins\n":        `the hours "30 mins" must be a number`,
	} {
		_, err := ReadSheet(strings.NewReader(sheet), aOrB)
		require.ErrorContains(t, err, cause, sheet)
	}
	_, err := ReadSheet(rand.Reader, aOrB) // which has no end
	assert.ErrorContains(t, err, "over the limit of 4 MiB")
}
