package embedded

import (
	"crypto/rand"
	"errors"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"strings"

	"github.com/google/renameio/v2"
	"go.temporal.io/api/enums/v1"
	"go.temporal.io/server/common/config"
	"go.temporal.io/server/common/headers"
	_ "go.temporal.io/server/common/persistence/sql/sqlplugin/sqlite" // registers the plugin
	"go.temporal.io/server/schema/sqlite"
	"golang.org/x/mod/semver"
	"google.golang.org/protobuf/types/known/durationpb"

	"github.com/proofloop/proofloop/internal/localserver"
	"github.com/proofloop/proofloop/internal/run"
)

func openDatabase(dir string) (*config.SQL, error) {
	path := filepath.Join(dir, "temporal.db")
	if err := claim(path+".version", headers.ServerVersion); err != nil {
		return nil, err
	}
	if _, err := os.Stat(path); os.IsNotExist(err) {
		if err := createDatabase(path); err != nil {
			return nil, err
		}
	}
	// Synchronous in full, because a reservation that a power cut undid could be spent twice.
	database := connection(path, map[string]string{"mode": "rw", "journal_mode": "wal", "synchronous": "full", "busy_timeout": "10000"})
	attributes := map[string]enums.IndexedValueType{}
	for _, key := range run.Keys {
		attributes[key.GetName()] = key.GetValueType()
	}
	namespace, err := sqlite.NewNamespaceConfig(clusterName, localserver.Namespace, false, attributes)
	if err != nil {
		return nil, err
	}
	namespace.Detail.Config.Retention = durationpb.New(localserver.Retention)
	return database, sqlite.CreateNamespaces(database, namespace)
}

// claim records which server is about to open the database, unless a later one has. The server itself neither
// migrates SQLite nor checks it, and would fail only when some feature met a table that it does not know.
func claim(path, ours string) error {
	recorded, err := os.ReadFile(path)
	last := strings.TrimSpace(string(recorded))
	switch {
	case err != nil && !os.IsNotExist(err):
		return err
	case last == ours:
		return nil
	case err == nil && !semver.IsValid("v"+last):
		return fmt.Errorf("%s should hold the version of the Temporal server that last opened it", path)
	case semver.Compare("v"+last, "v"+ours) > 0:
		return fmt.Errorf("it was last opened by Temporal %s, and this proofloop has %s: upgrade, or use another PROOFLOOP_HOME", last, ours)
	}
	return renameio.WriteFile(path, []byte(ours+"\n"), 0o600)
}

// createDatabase works under another name, since the schema is not made in one transaction.
func createDatabase(path string) error {
	temporary := path + "." + rand.Text()
	defer os.Remove(temporary)
	if err := sqlite.SetupSchema(connection(temporary, map[string]string{"mode": "rwc", "journal_mode": "memory", "synchronous": "off"})); err != nil {
		return err
	}
	file, err := os.Open(temporary)
	if err != nil {
		return err
	}
	if err := errors.Join(file.Sync(), file.Close()); err != nil {
		return err
	}
	return os.Rename(temporary, path)
}

func connection(path string, attributes map[string]string) *config.SQL {
	// The plugin puts the name in a file: URI as it is.
	return &config.SQL{PluginName: "sqlite", DatabaseName: (&url.URL{Path: path}).EscapedPath(), ConnectAttributes: attributes}
}
