// Package e2e tests the real binary, on its embedded Temporal server and on real Docker.
package e2e

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/proofloop/proofloop/internal/contract"
	"github.com/proofloop/proofloop/internal/home"
)

var (
	binary = os.Getenv("PROOFLOOP_BINARY")
	// kept is all that a story has of this shell: how to find Go's cache, the engine and npm.
	kept         []string
	keptVariable = regexp.MustCompile(`(?i)^(DOCKER_|SSL_CERT_|NPM_CONFIG_REGISTRY=)`)
)

func TestMain(m *testing.M) {
	dir, err := os.MkdirTemp("", "proofloop-e2e-")
	if err == nil {
		defer os.RemoveAll(dir)
		err = prepare(dir)
	}
	if err != nil {
		panic(err)
	}
	m.Run()
}

func prepare(dir string) error {
	if _, err := output("docker", "image", "inspect", contract.DefaultImage); err != nil {
		return fmt.Errorf("these tests need an engine and the default image, which `make test` provides: %w", err)
	}
	if binary == "" {
		binary = filepath.Join(dir, "proofloop")
		if _, err := output("go", "build", "-ldflags=-s -w", "-o", binary, ".."); err != nil {
			return err
		}
	}
	cache, err := output("go", "env", "GOCACHE")
	userHome, homeErr := os.UserHomeDir()
	kept = []string{
		"PATH=" + filepath.Dir(binary) + string(filepath.ListSeparator) + os.Getenv("PATH"),
		"GOCACHE=" + cache, "DOCKER_CONFIG=" + filepath.Join(userHome, ".docker"),
		"GIT_CONFIG_NOSYSTEM=1", "GIT_AUTHOR_NAME=test", "GIT_AUTHOR_EMAIL=test@localhost",
		"GIT_COMMITTER_NAME=test", "GIT_COMMITTER_EMAIL=test@localhost",
	}
	for _, entry := range os.Environ() {
		if keptVariable.MatchString(entry) {
			kept = append(kept, entry)
		}
	}
	return errors.Join(err, homeErr)
}

func output(name string, args ...string) (string, error) {
	out, err := exec.Command(name, args...).CombinedOutput()
	if err != nil {
		return "", fmt.Errorf("%s %s: %w\n%s", name, strings.Join(args, " "), err, out)
	}
	return strings.TrimSpace(string(out)), nil
}

func homeFilter(dir string) string { return "--filter=label=proofloop.home=" + home.Home(dir).ID() }

// tidy stops a home's server, and removes the sandboxes and snapshots of all its tenants.
func tidy(dir string) {
	stop := exec.Command(binary, "server", "stop")
	stop.Env = []string{home.Env + "=" + dir}
	_ = stop.Run()
	for _, part := range append(home.Home(dir).Parts(), home.Home(dir)) {
		tidyEngine(string(part))
	}
}

func tidyEngine(dir string) {
	if ids, _ := output("docker", "ps", "--all", "--quiet", homeFilter(dir)); ids != "" {
		_, _ = output("docker", append([]string{"rm", "--force"}, strings.Fields(ids)...)...)
	}
	if ids, _ := output("docker", "images", "--quiet", homeFilter(dir)); ids != "" {
		_, _ = output("docker", append([]string{"rmi", "--force"}, strings.Fields(ids)...)...)
	}
}
