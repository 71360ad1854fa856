//go:build linux

// Guest is the one program that proofloop puts in every sandbox. As PID 1 it supervises commands,
// so that they outlive the worker; moves files; and relays loopback ports. Under the name
// proofloop-outcome it records what an agent declares.
//
// It imports only the standard library, so that it builds offline from embedded source.
package main

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"time"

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
	case len(args) == 1 && args[0] == "bridge":
		return bridge()
	case len(args) == 3 && args[0] == "init":
		lifetime, err := time.ParseDuration(args[1])
		if err != nil {
			return err
		}
		return serve(lifetime, args[2])
	default:
		return errors.New("proofloop starts this program; it has no use on its own")
	}
}
