package tidy

import (
	"context"
	"errors"
	"slices"
)

// Keeper reaps the yard of a worker that is at work. A sandbox that the worker has just closed looks like an orphan
// until the engine has removed it, so after the first round it takes two rounds to be one.
type Keeper struct {
	Yard
	suspects []Orphan // nil: there has been no round
}

// Round gives the orphans that it has removed.
func (k *Keeper) Round(ctx context.Context) ([]Orphan, error) {
	listed, err := k.Sandboxes(ctx)
	if err != nil {
		return nil, err
	}
	orphans, err := k.Orphans(ctx, listed)
	before := k.suspects
	if k.suspects = append([]Orphan{}, orphans...); before != nil {
		orphans = slices.DeleteFunc(orphans, func(o Orphan) bool { return !slices.Contains(before, o) })
	}
	return orphans, errors.Join(err, k.remove(ctx, orphans))
}
