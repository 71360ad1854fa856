// Proofloop runs coding agents in loops that end on evidence.
package main

import (
	"os"

	"github.com/proofloop/proofloop/starter"
	"github.com/proofloop/proofloop/workers/embedded"
)

func main() { os.Exit(starter.Main(embedded.Launch)) }
