// Client has a running `proofloop serve` repair a branch, and waits for the result, with nothing but Temporal's client.
//
//	go run ./examples/client -queue proofloop -repo acme/fares -branch main
//
// TEMPORAL_ADDRESS names the cluster; `proofloop server` prints the address of the embedded one.
package main

import (
	"context"
	"crypto/rand"
	"flag"
	"fmt"
	"log"
	"log/slog"
	"os"

	"go.temporal.io/sdk/client"
	"go.temporal.io/sdk/contrib/envconfig"
	temporallog "go.temporal.io/sdk/log"

	"github.com/proofloop/proofloop/workflows"
)

func main() {
	var in workflows.TriggerInput
	queue := flag.String("queue", "proofloop", "the task_queue of the server's file")
	flag.StringVar(&in.Repo, "repo", "", "OWNER/NAME, as the server's file lists it")
	flag.StringVar(&in.Branch, "branch", "", "default: the repo's default branch")
	flag.Parse()

	result, err := repair(context.Background(), *queue, in)
	if err != nil {
		log.Fatal(err)
	} else if result.RunID.V == "" {
		log.Fatalf("there was no run: %s", result.Why)
	}
	fmt.Printf("run %s is %s, for %s\n", result.RunID.V, result.Outcome.V, result.Cost)
	if result.Outcome.V != "verified" {
		os.Exit(1)
	}
	fmt.Println(result.Branch.V, result.PullRequest.V)
}

func repair(ctx context.Context, queue string, in workflows.TriggerInput) (result workflows.TriggerResult, err error) {
	options, err := envconfig.LoadDefaultClientOptions()
	if err != nil {
		return result, err
	}
	options.Logger = temporallog.NewStructuredLogger(slog.New(slog.DiscardHandler))
	temporal, err := client.DialContext(ctx, options)
	if err != nil {
		return result, err
	}
	defer temporal.Close()

	// With an id of your own, such as a ticket's, a second call joins the first while that is under way.
	id := "request-" + rand.Text()[:8]
	run, err := temporal.ExecuteWorkflow(ctx, client.StartWorkflowOptions{ID: id, TaskQueue: queue}, workflows.Trigger, in)
	if err == nil {
		err = run.Get(ctx, &result)
	}
	return result, err
}
