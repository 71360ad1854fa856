package starter

import (
	"cmp"
	"context"
	"errors"
	"os"
	"path/filepath"

	"github.com/spf13/cobra"

	"github.com/proofloop/proofloop/internal/annals"
	"github.com/proofloop/proofloop/internal/corpus"
	"github.com/proofloop/proofloop/internal/fault"
	"github.com/proofloop/proofloop/internal/logbook"
	"github.com/proofloop/proofloop/internal/receipt"
	"github.com/proofloop/proofloop/internal/report/board"
	"github.com/proofloop/proofloop/internal/report/page"
	"github.com/proofloop/proofloop/internal/report/rounds"
	"github.com/proofloop/proofloop/internal/run"
	"github.com/proofloop/proofloop/internal/text"
)

type reportResult struct {
	Version int    `json:"version"`
	RunID   string `json:"run_id"`
	Report  string `json:"report"`
}

func (a *app) reportCommand() *cobra.Command {
	var out string
	cmd := a.runCommand(&cobra.Command{
		Use:   "report RUN",
		Short: "Write a run as one self-contained HTML page",
		Long: `Report writes the verdict, findings, gates, diff, attempts and transcript as a page that runs no
script and fetches nothing, and prints its path. The page holds what hidden checks printed.
An optimisation's page has its rounds, each against the noise.`,
		Example: "  proofloop report k3x7q2ma\n  proofloop report k3x7q2ma --out report.html",
	}, func(ctx context.Context, v view) error { return a.writeReport(ctx, v, out) })
	cmd.Flags().StringVar(&out, "out", "", "write to `FILE`, or with - to stdout (default: in the run's folder in the home)")
	return cmd
}

func (a *app) writeReport(ctx context.Context, v view, out string) error {
	if out == "-" && a.json {
		return fault.BadInput("--json and --out - both want stdout: name a file")
	}
	html, err := a.render(ctx, v)
	if err != nil {
		return err
	}
	switch out {
	case "-":
		_, err = a.stdout.Write(html)
		return err
	case "":
		out = a.home.Run(v.ID, "report.html")
		err = os.MkdirAll(filepath.Dir(out), 0o700)
	default:
		out, err = filepath.Abs(out)
	}
	if err != nil {
		return err
	}
	if err := os.WriteFile(out, html, 0o644); err != nil {
		return fault.BadInput("write the report: %w", err)
	}
	return a.result(reportResult{run.Version, v.ID, out}, func() { a.stdout.line(text.Inert(out)) })
}

func (a *app) render(ctx context.Context, v view) ([]byte, error) {
	switch err := cmp.Or(a.unpruned(ctx, v), a.signTrial(ctx, v.Status)); {
	case err != nil && v.Study == nil:
		return nil, err
	case v.Study != nil:
		r, err := annals.Read(ctx, a.store, v.Status)
		if err != nil {
			return nil, err
		}
		return rounds.Page(r)
	case v.Batch != nil:
		f, err := corpus.Gather(ctx, a.store, v.Status)
		if err != nil {
			return nil, err
		}
		return board.Render(ctx, f, a.store)
	case v.Of != "" && v.Receipt.V == "":
		return nil, fault.BadInput("%s has no receipt: see it in `proofloop report %s`", v.ID, v.Of)
	}
	p, err := a.page(ctx, v)
	if err != nil {
		return nil, err
	} else if err := p.LoadScreenshot(ctx, a.store); err != nil {
		return nil, err
	}
	return p.Render()
}

// page shows the signed receipt, or where there is no valid one, what the store says and that it is unsigned.
func (a *app) page(ctx context.Context, v view) (p page.Page, err error) {
	s, err := a.receiptOf(ctx, v, "")
	if errors.Is(err, receipt.ErrNone) || errors.Is(err, receipt.ErrInvalid) {
		a.tell(err.Error())
		p.Unsigned = err.Error()
		p.Receipt, err = receipt.Describe(ctx, a.home, a.store, v.Status)
	} else {
		p.Receipt, p.Key = s.Receipt, s.KeyID
	}
	if err != nil {
		return p, err
	}
	if p.Log, err = logbook.Read(ctx, a.store, v.Status, logbook.Options{Prompts: true}); err != nil {
		return p, err
	}
	candidate, ok := p.Candidate()
	if !ok {
		return p, nil
	}
	source, err := a.source(ctx, v.Status)
	if err != nil {
		return p, err
	}
	p.Patch, err = source.Diff(ctx, source.Base.Unchanged(), candidate, "--patch")
	return p, err
}
