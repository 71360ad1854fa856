package e2e

import (
	"context"
	"fmt"
	"os/exec"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

// BenchmarkDelays times what an operator waits for, on a repair whose agent is in the middle of a model call.
func BenchmarkDelays(b *testing.B) {
	for _, c := range []struct {
		name, command  string
		worker, server bool // whether each is killed first
	}{
		{"resume", "resume", true, false}, {"resume with no server", "resume", true, true},
		{"cancel", "cancel", false, false}, {"cancel with no worker", "cancel", true, false}, {"cancel with neither", "cancel", true, true},
	} {
		b.Run(c.name, func(b *testing.B) {
			asked := make(chan struct{}, 1)
			r := newRig(b, chaosFiles, &tirelessModel{heard: func(ctx context.Context, call bought) {
				if call.step == 2 {
					asked <- struct{}{}
					<-ctx.Done()
				}
			}})
			start := func(args ...string) *exec.Cmd {
				cmd := r.command(binary, args...)
				require.NoError(b, cmd.Start())
				<-asked
				return cmd
			}
			var total, worst time.Duration
			for n := 0; b.Loop(); n++ {
				id := fmt.Sprint("run-", n)
				worker := start("repair", "-f", "repair.yaml", "--repo", "repo", "--id", id)
				if c.worker {
					_, _ = worker.Process.Kill(), worker.Wait()
				}
				if c.server {
					require.NotEmpty(b, (&chaos{rig: r}).killServer())
				}
				began := time.Now()
				if c.command == "resume" {
					worker = start("resume", id)
				} else {
					r.must(binary, "cancel", id)
				}
				total, worst = total+time.Since(began), max(worst, time.Since(began))
				r.must(binary, "cancel", id)
				_ = worker.Wait()
			}
			b.ReportMetric(float64(total)/float64(b.N), "ns/op")
			b.ReportMetric(worst.Seconds(), "worst-s")
		})
	}
}
