package contract

// App says how to start what the repo builds.
type App struct{}

func (c *Contract) validateApp() error { return nil }
