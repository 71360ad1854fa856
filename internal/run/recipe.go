package run

// Recipe is what kind of work a run of Repair does. The zero value repairs a failing check.
type Recipe string

// The recipes in which nothing needs to fail first.
const (
	Implement Recipe = "implement"
	Heal      Recipe = "heal"
)
