//go:build linux

// Guest is the one program that proofloop puts in every sandbox. As PID 1 it supervises commands,
// so that they outlive the worker; moves files; and relays loopback ports. Under the name
// proofloop-outcome it records what an agent declares.
//
// It imports only the standard library, so that it builds offline from embedded source.
package main

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"github.com/proofloop/proofloop/sandbox/internal/wire"
)

func main() {
	name := filepath.Base(os.Args[0])
	if err := run(name, os.Args[1:]); err != nil {
		fmt.Fprintf(os.Stderr, "%s: %v\n", name, err)
		os.Exit(2)
	}
}

func run(name string, args []string) error {
	switch {
	case name == filepath.Base(wire.OutcomeCommand):
		return declare(args)
	case len(args) == 2 && args[0] == "bridge":
		return bridge(socket(args[1]))
	case len(args) == 2 && args[0] == "init":
		var boot wire.Boot
		if err := json.Unmarshal([]byte(args[1]), &boot); err != nil {
			return err
		}
		return serve(boot)
	default:
		return errors.New("proofloop starts this program; it has no use on its own")
	}
}
