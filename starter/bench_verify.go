package starter

import (
	"fmt"

	"github.com/spf13/cobra"

	"github.com/proofloop/proofloop/internal/report"
	"github.com/proofloop/proofloop/internal/results"
	"github.com/proofloop/proofloop/internal/text"
)

// shownDifferences fit on a screen, with the hashes first. One edited trial changes dozens of figures.
const shownDifferences = 20

type resultsCheck struct {
	Version     int                  `json:"version"`
	Valid       bool                 `json:"valid"`
	Differences []results.Difference `json:"differences"`
}

func (a *app) benchVerifyCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "verify RESULTS",
		Short: "Work out a results file's hashes and figures again",
		Long: `Verify exits 0 if every hash, figure and verdict in the file follows from its trials, tasks, arms and
prices, and 1 if not. It finds edits and damage. It is no signature: it cannot tell who wrote the file.`,
		Example: "  proofloop bench verify results.json",
		Args:    takes(1, "verify takes the path of one results file"),
		RunE: func(_ *cobra.Command, args []string) error {
			a.began = true // and no home is needed or made
			return a.verifyResults(args[0])
		},
	}
}

func (a *app) verifyResults(path string) error {
	found, err := results.Verify(path)
	if err != nil {
		return err
	}
	err = a.result(resultsCheck{results.Version, len(found) == 0, found}, func() {
		if len(found) == 0 {
			a.stdout.line(a.stdout.toned(report.Line{Text: "valid: the hashes and figures follow from the trials", Tone: report.Good}))
			return
		}
		a.stdout.line(a.stdout.toned(report.Line{Text: "invalid: " + text.Count(len(found), "difference") + " from what was worked out again", Tone: report.Bad}))
		for _, d := range found[:min(len(found), shownDifferences)] {
			a.stdout.line(fmt.Sprintf("  %s is %s, and should be %s", d.Path, d.Written, d.Recomputed))
		}
		if len(found) > shownDifferences {
			a.stdout.line("  --json has them all")
		}
	})
	if err == nil && len(found) > 0 {
		return exitNo
	}
	return err
}
