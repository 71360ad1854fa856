package embedded

import (
	"crypto/rand"
	"errors"
	"net/url"
	"os"
	"path/filepath"
	"time"

	"go.temporal.io/api/enums/v1"
	"go.temporal.io/server/common/config"
	_ "go.temporal.io/server/common/persistence/sql/sqlplugin/sqlite" // registers the plugin
	"go.temporal.io/server/schema/sqlite"
	"google.golang.org/protobuf/types/known/durationpb"

	"github.com/proofloop/proofloop/internal/localserver"
	"github.com/proofloop/proofloop/internal/run"
)

// retention is how long an ended run keeps its timeline. Its result stays in the store for good.
const retention = 90 * 24 * time.Hour

func openDatabase(dir string) (*config.SQL, error) {
	path := filepath.Join(dir, "temporal.db")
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
	namespace.Detail.Config.Retention = durationpb.New(retention)
	return database, sqlite.CreateNamespaces(database, namespace)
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
