package plan

import "context"

// Masters are the outputs that a change must leave as they are.
type Masters struct{}

// Holds reports whether there is any boundary to hold.
func (Masters) Holds() bool { return false }

func (b *builder) masters(context.Context, *Plan) (Masters, error) { return Masters{}, nil }
