package starter

import (
	"context"
	"errors"
	"fmt"
	"os"
	"time"

	"github.com/spf13/cobra"

	"github.com/proofloop/proofloop/internal/fault"
	"github.com/proofloop/proofloop/internal/git"
	"github.com/proofloop/proofloop/internal/receipt"
	"github.com/proofloop/proofloop/internal/report"
	"github.com/proofloop/proofloop/internal/run"
	"github.com/proofloop/proofloop/internal/text"
)

// signed is a receipt that has been verified.
type signed struct {
	*receipt.Receipt
	Path  string `json:"receipt"`
	KeyID string `json:"key_id"`
}

type keyResult struct {
	Version   int    `json:"version"`
	KeyID     string `json:"key_id"`
	Path      string `json:"path"`
	PublicKey string `json:"public_key"`
}

func (a *app) receiptCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "receipt",
		Short: "Show, verify or add a waiver to the signed record of a run",
		Long: `Every ended run has a receipt: what was judged, by what, and with what result, signed with this
home's key. A run that was blocked has one too, so a valid receipt is not a pass.`,
		Example: "  proofloop receipt show k3x7q2ma\n  proofloop receipt verify receipt.json --key ci.pem --repo .",
		Args:    cobra.NoArgs, // with RunE, so that a mistyped subcommand never exits 0
		RunE:    func(*cobra.Command, []string) error { return errors.New("receipt takes show, verify, waive or key") },
	}
	cmd.AddCommand(a.receiptShowCommand(), a.receiptVerifyCommand(), a.receiptWaiveCommand(), a.receiptKeyCommand())
	return cmd
}

func (a *app) receiptShowCommand() *cobra.Command {
	var keyPath string
	cmd := &cobra.Command{
		Use:   "show RUN|FILE",
		Short: "Verify a receipt and show what it records",
		Long: `Show exits 0 for a valid receipt, whatever outcome it records, and 1 if the receipt is invalid or
the run has none.`,
		Example: "  proofloop receipt show k3x7q2ma\n  proofloop receipt show ./receipt.json --key ci.pem --json",
		Args:    takes(1, "show takes the id of one run, or the path of a receipt"),
		RunE: a.action(func(ctx context.Context, args []string) error {
			s, err := a.findReceipt(ctx, args[0], keyPath)
			if err != nil {
				return a.refuse(err)
			}
			return a.result(s, func() {
				summary := report.Receipt(s.Receipt)
				summary.Rows = append(summary.Rows, [2]string{"signed by", s.KeyID}, [2]string{"receipt", text.Inert(s.Path)})
				a.stdout.summary(summary)
			})
		}),
	}
	keyFlag(cmd, &keyPath)
	return cmd
}

func (a *app) receiptWaiveCommand() *cobra.Command {
	var name string
	cmd := &cobra.Command{
		Use:   "waive RUN FINDING REASON",
		Short: "Record that a person accepts a finding",
		Long: `Waive signs the receipt again with who accepted the finding, when and why. The finding then shows
as waived, never as passed: the gate's result and the run's outcome stay as they were.`,
		Example: `  proofloop receipt waive k3x7q2ma scope-1 "the rename is intended" --name "release manager"`,
		Args:    takes(3, "waive takes a run, the id of a finding, and a reason in quotes; `proofloop receipt show RUN` lists the findings"),
	}
	cmd.RunE = a.action(func(ctx context.Context, args []string) error {
		if !cmd.Flags().Changed("name") {
			name, _ = git.At(".").Line(ctx, nil, "config", "user.name") // with none, Waive asks for --name
		}
		return a.waive(ctx, args[0], receipt.Waiver{Finding: args[1], Name: name, Reason: args[2], At: time.Now().UTC().Truncate(time.Second)})
	})
	cmd.Flags().StringVar(&name, "name", "", "the `NAME` of who waives it (default: git's user.name)")
	return cmd
}

func (a *app) waive(ctx context.Context, id string, w receipt.Waiver) error {
	v, err := a.look(ctx, id)
	if err != nil {
		return err
	}
	s, err := a.receiptOf(ctx, v, "")
	if err == nil {
		s.Receipt, err = receipt.Waive(ctx, a.home, id, w)
	}
	if err != nil {
		return a.refuse(err)
	}
	return a.result(s, func() {
		a.stdout.line(text.Line(w.Finding, 100) + " " + report.Waiver(w))
		a.stdout.line("the outcome is still " + report.Conclude(s.Receipt).Word)
	})
}

func (a *app) receiptKeyCommand() *cobra.Command {
	return &cobra.Command{
		Use:     "key",
		Short:   "Print the public key that verifies this home's receipts",
		Long:    "Key makes the home's signing key if there is none yet. The private half never leaves the home.",
		Example: "  proofloop receipt key > ci.pem",
		Args:    cobra.NoArgs,
		RunE: a.action(func(ctx context.Context, _ []string) error {
			key, err := receipt.HomeKey(ctx, a.home)
			if err != nil {
				return err
			}
			return a.result(keyResult{run.Version, key.ID, receipt.KeyPath(a.home), string(key.PEM)}, func() { fmt.Fprintf(a.stdout, "%s", key.PEM) })
		}),
	}
}

// findReceipt takes a name for a run's before a file's, so that no file in a repo can stand in for a run.
func (a *app) findReceipt(ctx context.Context, name, keyPath string) (signed, error) {
	v, err := a.look(ctx, name)
	if err == nil {
		return a.receiptOf(ctx, v, keyPath)
	}
	if _, missing := os.Stat(name); !fault.IsBadInput(err) || missing != nil && validID(name) {
		return signed{}, err
	}
	return a.receiptIn(ctx, name, keyPath)
}

// receiptOf verifies a run's receipt.
func (a *app) receiptOf(ctx context.Context, v view, keyPath string) (signed, error) {
	if err := v.single(); err != nil {
		return signed{}, err
	}
	a.deliverIfAble(ctx, v)
	if err := a.signTrial(ctx, v.Status); err != nil {
		return signed{}, err
	}
	path := receipt.Path(a.home, v.ID)
	switch _, err := os.Stat(path); {
	case v.State != run.Ended:
		return signed{}, fmt.Errorf("run %s has %w yet: it has not ended", v.ID, receipt.ErrNone)
	case errors.Is(err, os.ErrNotExist) && !a.submitted(v.Root()):
		return signed{}, fmt.Errorf("run %s has %w here: it is signed and kept by the machine that submitted it", v.ID, receipt.ErrNone)
	case errors.Is(err, os.ErrNotExist) && v.Receipt.V != "":
		return signed{}, fmt.Errorf("run %s has %w: %s is gone", v.ID, receipt.ErrNone, path)
	case errors.Is(err, os.ErrNotExist):
		return signed{}, fmt.Errorf("run %s has %w: it ended before proofloop signed runs, or signing failed", v.ID, receipt.ErrNone)
	}
	key, err := a.trustedKey(keyPath)
	if err != nil {
		return signed{}, err
	}
	r, err := receipt.Load(ctx, a.home, v.ID, key)
	return signed{r, path, key.ID}, err
}

// receiptIn verifies the receipt in a file.
func (a *app) receiptIn(ctx context.Context, path, keyPath string) (signed, error) {
	data, err := os.ReadFile(path)
	if err != nil {
		return signed{}, fault.BadInput("read the receipt: %w", err)
	}
	key, err := a.trustedKey(keyPath)
	if err != nil {
		return signed{}, err
	}
	r, err := receipt.Verify(ctx, data, key)
	return signed{r, path, key.ID}, err
}

// trustedKey is the key that the user named, or else the home's. A receipt never chooses its own.
func (a *app) trustedKey(path string) (receipt.Key, error) {
	if path != "" {
		return receipt.ReadKey(path)
	}
	key, err := receipt.ReadKey(receipt.KeyPath(a.home))
	if errors.Is(err, os.ErrNotExist) {
		err = fault.BadInput("this home has no key: name the signer's with --key; `proofloop receipt key` prints it there")
	}
	return key, err
}

// refuse makes a missing or invalid receipt the answer no, rather than a failure to run.
func (a *app) refuse(err error) error {
	if errors.Is(err, receipt.ErrNone) || errors.Is(err, receipt.ErrInvalid) {
		a.tell(err.Error())
		return exitNo
	}
	return err
}

func keyFlag(cmd *cobra.Command, path *string) {
	cmd.Flags().StringVar(path, "key", "", "trust the public key in this PEM `FILE` (default: this home's)")
}

// takes accepts exactly n arguments.
func takes(n int, usage string) cobra.PositionalArgs {
	return func(_ *cobra.Command, args []string) error {
		if len(args) != n {
			return errors.New(usage)
		}
		return nil
	}
}
