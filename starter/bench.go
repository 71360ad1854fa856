package starter

import (
	"fmt"

	"github.com/spf13/cobra"

	"github.com/proofloop/proofloop/internal/text"
)

func (a *app) benchCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "bench",
		Short: "Benchmark agents, and ship a change only when it beats noise",
		Long: `A benchmark tries each task several times with each set-up, and only a grader scores a trial. Its
results file holds every trial, so each figure and verdict can be worked out again.`,
		Example: "  proofloop bench run -f bench.yaml --out new.json\n  proofloop bench compare old.json new.json",
		Args:    cobra.NoArgs, // with RunE, so that a mistyped subcommand never exits 0
		RunE: func(cmd *cobra.Command, _ []string) error {
			var names []string
			for _, sub := range cmd.Commands() {
				names = append(names, sub.Name())
			}
			return fmt.Errorf("bench takes one of %s", text.List(names, len(names)))
		},
	}
	cmd.AddCommand(a.benchRunCommand(), a.benchValidateCommand(), a.benchCompareCommand(), a.benchReportCommand(), a.benchVerifyCommand())
	return cmd
}
