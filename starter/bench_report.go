package starter

import (
	"bytes"
	"context"
	"errors"
	"io"
	"os"
	"path/filepath"
	"slices"

	"github.com/google/renameio/v2"
	"github.com/spf13/cobra"

	"github.com/proofloop/proofloop/internal/corpus"
	"github.com/proofloop/proofloop/internal/fault"
	"github.com/proofloop/proofloop/internal/harbor/job"
	"github.com/proofloop/proofloop/internal/report/board"
	"github.com/proofloop/proofloop/internal/report/scoreboard"
	"github.com/proofloop/proofloop/internal/results"
)

func (a *app) benchReportCommand() *cobra.Command {
	var o outputs
	cmd := &cobra.Command{
		Use:   "report RESULTS",
		Short: "Print a results file as a table, and write it as HTML, CSV or Harbor jobs",
		Long:  "Transcripts and logs are in the home that ran the benchmark. Elsewhere the report has only the figures.",
		Example: `  proofloop bench report results.json
  proofloop bench report results.json --html report.html --csv trials.csv`,
		Args: func(_ *cobra.Command, args []string) error {
			if len(args) != 1 || args[0] == "" {
				return errors.New("report takes one results file")
			}
			return nil
		},
		RunE: a.action(func(ctx context.Context, args []string) error {
			f, err := results.Read(args[0])
			if err == nil {
				err = o.resolve(corpus.RealPath(args[0]))
			}
			if err != nil {
				return err
			}
			for _, note := range f.EditNote(args[0]) {
				a.tell("warning: " + note)
			}
			return a.show(ctx, f, o)
		}),
	}
	o.flags(cmd)
	return cmd
}

// outputs are where a benchmark's results go. An empty one is not wanted.
type outputs struct {
	Results    string `json:"results,omitempty"`
	HTML       string `json:"html,omitempty"`
	CSV        string `json:"csv,omitempty"`
	SummaryCSV string `json:"summary_csv,omitempty"`
	Harbor     string `json:"harbor,omitempty"`
}

func (o *outputs) flags(cmd *cobra.Command) {
	cmd.Flags().StringVar(&o.HTML, "html", "", "write a self-contained report to `FILE`")
	cmd.Flags().StringVar(&o.CSV, "csv", "", "write a row for each trial to `FILE`")
	cmd.Flags().StringVar(&o.SummaryCSV, "summary-csv", "", "write a row for each arm, task and tag to `FILE`")
	cmd.Flags().StringVar(&o.Harbor, "harbor", "", "write a job for each arm in `DIR`, for Harbor's viewer")
}

func (o outputs) paths() []string {
	return slices.DeleteFunc([]string{o.Results, o.HTML, o.CSV, o.SummaryCSV, o.Harbor}, func(path string) bool { return path == "" })
}

// resolve makes the paths absolute, for a later `resume` in any folder, and makes sure that none is an input.
func (o *outputs) resolve(inputs ...string) error {
	for _, path := range []*string{&o.Results, &o.HTML, &o.CSV, &o.SummaryCSV, &o.Harbor} {
		if *path == "" {
			continue
		}
		written := *path
		*path = corpus.RealPath(written)
		if info, err := os.Stat(*path); written == "-" || err == nil && path != &o.Harbor && !info.Mode().IsRegular() {
			return fault.BadInput("%s is not a file that can be written; --json prints the results", written)
		} else if slices.Contains(inputs, *path) {
			return fault.BadInput("%s is named twice, and would be written over", written)
		}
		inputs = append(inputs, *path)
	}
	return nil
}

// fit finds out, before anything is spent, whether they can be written.
func (o outputs) fit(arms []results.Arm) error {
	for _, path := range o.paths() {
		err := os.MkdirAll(filepath.Dir(path), 0o755)
		if err == nil && path != o.Harbor {
			var trial *renameio.PendingFile
			if trial, err = renameio.TempFile(filepath.Dir(path), path); err == nil {
				err = trial.Cleanup()
			}
		}
		if err != nil {
			return fault.BadInput("%s cannot be written: %w", path, err)
		}
	}
	if o.Harbor != "" {
		return job.Check(o.Harbor, arms)
	}
	return nil
}

// show prints results, and writes them in each form that was asked for.
func (a *app) show(ctx context.Context, f *results.File, o outputs) error {
	errs := []error{a.result(f, func() { _, _ = a.stdout.WriteString(scoreboard.Table(f)) }), o.fit(f.Arms)}
	if errs[1] != nil {
		return errs[1]
	}
	errs = append(errs,
		a.write(o.CSV, func(w io.Writer) error { return scoreboard.CSV(w, f) }),
		a.write(o.SummaryCSV, func(w io.Writer) error { return scoreboard.SummaryCSV(w, f) }),
		a.writePage(o.HTML, func() ([]byte, error) { return board.Render(ctx, f, a.store) }),
	)
	if o.Harbor != "" {
		if errs = append(errs, job.Write(ctx, o.Harbor, f.Facts, a.store)); errs[len(errs)-1] == nil {
			a.tell("wrote " + o.Harbor + ", for `harbor view`")
		}
	}
	return errors.Join(errs...)
}

func (a *app) writePage(path string, render func() ([]byte, error)) error {
	return a.write(path, func(w io.Writer) error {
		page, err := render()
		_, _ = w.Write(page)
		return err
	})
}

// write replaces a file, if one is named, with all that render gives or not at all.
func (a *app) write(path string, render func(io.Writer) error) error {
	if path == "" {
		return nil
	}
	var content bytes.Buffer
	if err := render(&content); err != nil {
		return err
	}
	if err := renameio.WriteFile(path, content.Bytes(), 0o644); err != nil {
		return fault.BadInput("write %s: %w", path, err)
	}
	a.tell("wrote " + path)
	return nil
}
