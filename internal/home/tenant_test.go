package home

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/proofloop/proofloop/internal/fault"
)

func TestNoTwoTenantsShareAFolderOnAnyDisk(t *testing.T) {
	root, taken := Home(t.TempDir()), map[string]string{}
	for _, name := range []string{
		"acme", "Acme", "ACME", "acme.", "acme.a1b2c", "acme/runs", "acme-runs", `acme\runs`, "acme runs", ".", "..", "../store", "/", "Default",
		Tenant("Acme").Folder(), strings.Repeat("a", 254), strings.Repeat("a", 255),
	} {
		tenant, err := ParseTenant(name)
		require.NoError(t, err)
		part, err := root.For(tenant)
		require.NoError(t, err)
		assert.Equal(t, filepath.Join(string(root), "tenants"), filepath.Dir(string(part)), name)
		assert.Equal(t, root.Server(), part.Server(), name)
		assert.Empty(t, taken[strings.ToLower(string(part))], name)
		taken[strings.ToLower(string(part))] = name
	}
	assert.Len(t, root.Parts(), len(taken))
}

func TestTheDefaultTenantAddsNothingToItsHome(t *testing.T) {
	// Somebody's own folder of that name makes no tenant of what is in it.
	root := Home(filepath.Join(t.TempDir(), "tenants", "acme"))
	require.NoError(t, os.MkdirAll(string(root), 0o700))
	tenant, err := ParseTenant("")
	require.NoError(t, err)
	part, err := root.For(tenant)
	require.NoError(t, err)
	assert.Equal(t, root, part)
	assert.Equal(t, root, part.Root())
	entries, err := os.ReadDir(string(root))
	require.NoError(t, err)
	assert.Empty(t, entries)
}

func TestANameThatIsNoNamespace(t *testing.T) {
	for _, name := range []string{" ", "acme ", "a\nb", "équipe", "temporal-system", strings.Repeat("a", 256)} {
		_, err := ParseTenant(name)
		assert.True(t, fault.IsBadInput(err), name)
	}
}
