package contract

// Masters are the outputs that a change must leave as they are.
type Masters struct{}

func (c *Contract) validateBoundaries() error { return nil }
