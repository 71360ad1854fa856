package tree

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/proofloop/proofloop/internal/store"
)

func TestSafePath(t *testing.T) {
	for _, name := range []string{"a", "a/b", ".github/x", ".gitignore", "..a", "a\xff\n", `a\b`} {
		assert.True(t, SafePath(name), "%q", name)
	}
	for _, name := range []string{"", ".", "..", "../a", "/a", "a/../b", "a//b", ".git/config", "a/.GIT/x", ".git./x", "GIT~1/x", ".g\u200cit/x", `.git\x`, ".git::$INDEX/x"} {
		assert.False(t, SafePath(name), "%q", name)
	}
}

func TestAdmitDoesNotTellOfWhatIsWithheld(t *testing.T) {
	base := Manifest{"hidden/test.py": {Regular, BlobID(nil), Withheld}, ".env.test": {Regular, BlobID(nil), Editable}}
	admitted, refused := base.Admit(Files{
		{"hidden/test.py", Regular, []byte("x")}, {"hidden", Link, []byte("/")}, {"hidden/test.py/x", Regular, nil},
		{".env.test", Regular, []byte("A=1")}, {"app/.env", Regular, nil}, {".Git/hooks/x", Executable, nil}, {".gitmodules", Link, []byte("x")},
	})
	assert.Equal(t, []string{".env.test"}, admitted.Paths())
	assert.Equal(t, map[string]string{
		"app/.env": "it looks like a secret", ".Git/hooks/x": "git does not allow it", ".gitmodules": "git does not allow it",
	}, refused)
}

func TestUnignored(t *testing.T) {
	rules := Files{{".gitignore", Regular, []byte("build/\r\n*.o\n!keep.o\n")}, {"sub/.gitignore", Regular, []byte("/local")}}
	kept, err := Unignored(t.Context(), rules, []string{"build/a/b", "x.o", "keep.o", "sub/local", "local", ":(glob)x.o", ":!y", "*"})
	require.NoError(t, err)
	assert.Equal(t, []string{"keep.o", "local", ":!y", "*"}, kept)
}

func TestATreeHasOneNameAndItsNameIsChecked(t *testing.T) {
	s, err := store.Open(t.TempDir())
	require.NoError(t, err)
	builder, err := NewBuilder()
	require.NoError(t, err)
	defer builder.Close()
	require.NoError(t, builder.Add("a \xff", Regular, Editable, 1, strings.NewReader("1")))
	base, err := builder.Save(t.Context(), s, nil)
	require.NoError(t, err)
	source, err := Open(t.Context(), s, base)
	require.NoError(t, err)

	touched, err := source.Save(t.Context(), Files{{"a \xff", Regular, []byte("1")}, {Path: "never-there"}})
	require.NoError(t, err)
	assert.Equal(t, base.Unchanged(), touched)

	changed, err := source.Save(t.Context(), Files{{"a \xff", Executable, []byte("1")}})
	require.NoError(t, err)
	assert.NotEqual(t, base.ID, changed.ID)
	_, err = source.Change(t.Context(), Candidate{ID: base.ID, Change: changed.Change})
	assert.ErrorContains(t, err, "damaged")
}
