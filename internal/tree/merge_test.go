package tree

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/proofloop/proofloop/internal/store"
)

func TestMerge(t *testing.T) {
	s, err := store.Open(t.TempDir())
	require.NoError(t, err)
	builder, err := NewBuilder()
	require.NoError(t, err)
	defer builder.Close()
	const before = "1\r\n2\r\n3\r\n4\r\n"
	require.NoError(t, builder.Add("a", Regular, Editable, int64(len(before)), strings.NewReader(before)))
	base, err := builder.Save(t.Context(), s, nil)
	require.NoError(t, err)
	source, err := Open(t.Context(), s, base)
	require.NoError(t, err)

	edit := func(from, to string) File { return File{"a", Regular, []byte(strings.Replace(before, from, to, 1))} }
	for name, c := range map[string]struct {
		ours, theirs File
		want         Files // nil: a conflict
	}{
		"two files":             {edit("1", "x"), File{"b", Regular, []byte("b")}, Files{edit("1", "x"), {"b", Regular, []byte("b")}}},
		"two lines":             {edit("1", "x"), edit("4", "y"), Files{{"a", Regular, []byte("x\r\n2\r\n3\r\ny\r\n")}}},
		"the same edit":         {edit("1", "x"), edit("1", "x"), Files{edit("1", "x")}},
		"one line":              {edit("1", "x"), edit("1", "y"), nil},
		"an edit and a removal": {edit("1", "x"), File{Path: "a"}, nil},
		"a binary file":         {edit("1", "\x00"), edit("4", "y"), nil},
		"one new file":          {File{"b", Regular, []byte("x")}, File{"b", Regular, []byte("y")}, nil},
		"a file and a folder":   {File{"b", Regular, nil}, File{"b/c", Regular, nil}, nil},
	} {
		ours, err := source.Save(t.Context(), Files{c.ours})
		require.NoError(t, err)
		theirs, err := source.Save(t.Context(), Files{c.theirs})
		require.NoError(t, err)
		merged, conflicts, err := source.Merge(t.Context(), []Candidate{ours, theirs})
		require.NoError(t, err, name)
		if c.want == nil {
			assert.Equal(t, []string{c.ours.Path}, conflicts, name)
		} else {
			assert.Empty(t, conflicts, name)
			assert.Equal(t, c.want, merged, name)
		}
	}
}
