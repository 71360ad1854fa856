package home

import (
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/proofloop/proofloop/internal/fault"
)

// Tenant is a Temporal namespace, with a part of the home and of the store to itself.
type Tenant string

// DefaultTenant has the home and the store themselves, less the other tenants' parts.
const DefaultTenant Tenant = "default"

const (
	tenantsFolder = "tenants"
	// tenantFile marks a tenant's part of a home, and holds its name. The path alone would not tell, since a
	// user's own folder may be called tenants.
	tenantFile = "tenant.name"
)

var (
	// A namespace travels in a gRPC header, which takes only printable ASCII.
	tenantSyntax = regexp.MustCompile(`^[!-~]([ -~]{0,253}[!-~])?$`)
	plainName    = regexp.MustCompile(`^[a-z0-9]([a-z0-9._-]{0,62}[a-z0-9])?$`)
	punctuation  = regexp.MustCompile(`[^a-z0-9]+`)
)

// ParseTenant reads the name of a namespace. None is the default one.
func ParseTenant(namespace string) (Tenant, error) {
	switch {
	case namespace == "":
		return DefaultTenant, nil
	case !tenantSyntax.MatchString(namespace):
		return "", fault.BadInput("a Temporal namespace must be at most 255 printable ASCII characters, with no space at either end, not %.300q", namespace)
	case namespace == "temporal-system":
		return "", fault.BadInput("the namespace %s is Temporal's own: choose another", namespace)
	}
	return Tenant(namespace), nil
}

// Folder names the tenant's part of a home or a store. It is empty for the default tenant. A name that a path would
// change, or that a disk which ignores case could confuse, gets a hash and a first character that no plain name has.
func (t Tenant) Folder() string {
	switch name := string(t); {
	case t == DefaultTenant:
		return ""
	case plainName.MatchString(name):
		return name
	default:
		return fmt.Sprintf("_%.40s-%.16x", punctuation.ReplaceAllString(strings.ToLower(name), "-"), sha256.Sum256([]byte(name)))
	}
}

// For gives a tenant's part of a home, and makes it if need be. That is a home in all but its server.
func (h Home) For(t Tenant) (Home, error) {
	if root := h.Root(); root != h {
		return "", fault.BadInput("%s is one tenant's part of a home: set %s to %s, and choose the tenant with TEMPORAL_NAMESPACE", h, Env, root)
	} else if t == DefaultTenant {
		return h, nil
	}
	part := Home(filepath.Join(string(h), tenantsFolder, t.Folder()))
	if part.Root() == h {
		return part, nil
	}
	err := os.MkdirAll(string(part), 0o700)
	if err == nil {
		err = os.WriteFile(filepath.Join(string(part), tenantFile), []byte(t+"\n"), 0o600)
	}
	if err != nil {
		return "", fmt.Errorf("make the folder of the tenant %s: %w", t, err)
	}
	return part, nil
}

// Root is the home that PROOFLOOP_HOME names: h itself, unless h is a tenant's part of one.
func (h Home) Root() Home {
	if above := filepath.Dir(string(h)); filepath.Base(above) == tenantsFolder {
		if _, err := os.Stat(filepath.Join(string(h), tenantFile)); err == nil {
			return Home(filepath.Dir(above))
		}
	}
	return h
}

// Parts lists the parts that tenants other than the default one have of a home.
func (h Home) Parts() (parts []Home) {
	entries, _ := os.ReadDir(filepath.Join(string(h), tenantsFolder)) // a home need have none
	for _, entry := range entries {
		parts = append(parts, Home(filepath.Join(string(h), tenantsFolder, entry.Name())))
	}
	return parts
}
