package embedded

import (
	"crypto/sha256"
	"database/sql"
	"fmt"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// The server never migrates SQLite. A new one that fails this needs a migration here, for the databases that users have.
func TestTheSchemaIsTheOneThatHomesHave(t *testing.T) {
	path := filepath.Join(t.TempDir(), "temporal.db")
	require.NoError(t, createDatabase(path))
	database, err := sql.Open("sqlite", path)
	require.NoError(t, err)
	defer database.Close()
	var schema string
	require.NoError(t, database.QueryRowContext(t.Context(), "SELECT group_concat(sql, ';' ORDER BY name) FROM sqlite_master").Scan(&schema))
	assert.Equal(t, "d1a0fffb69406ed1a51167d40eee21d8c193ba79ab6ff3602d05e0879d8cc670", fmt.Sprintf("%x", sha256.Sum256([]byte(schema))))
}
