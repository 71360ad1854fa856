package plan

import "context"

// App is how the boot gate starts what the repo builds.
type App struct {
	Declared bool `json:"declared,omitempty"` // by the contract, rather than detected or saved
}

func (b *builder) app(context.Context, *Plan) (*App, error) { return nil, nil }
