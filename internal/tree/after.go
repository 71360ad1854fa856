package tree

import (
	"maps"
	"slices"
)

// After is the listing of the tree that a change makes. Unlike With, it leaves out what the change removes.
func (l Listing) After(change Files) Listing {
	removed, written := change.Split()
	texts := l.With(written).texts
	for _, file := range removed {
		delete(texts, file.Path)
	}
	return Listing{slices.Sorted(maps.Keys(texts)), texts}
}
