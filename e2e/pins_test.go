package e2e

import (
	"os"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// The server implements the api module's clients by hand, so any newer api breaks its build; the
// SDK is the newest that takes that api; and the server uses a type that later otel/log removed.
// Raise these together, with the server.
func TestVersionsThatMustMoveTogether(t *testing.T) {
	modules, err := os.ReadFile("../go.mod")
	require.NoError(t, err)
	for _, pin := range []string{
		"go.temporal.io/server v1.32.1", "go.temporal.io/api v1.63.5", "go.temporal.io/sdk v1.50.0",
		"go.opentelemetry.io/otel v1.46.0", "go.opentelemetry.io/otel/log v0.20.0",
	} {
		assert.Contains(t, string(modules), "\t"+pin)
	}
}
