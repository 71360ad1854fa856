package contract

import (
	"fmt"
	"net/url"
	"path/filepath"
	"strings"
)

// DefaultBrowser is the image that takes screenshots. It is in no registry.
const DefaultBrowser = "proofloop-browser:local"

// App says how to start what the repo builds. Its commands run on each tree, with no network.
type App struct {
	Dir     string   `yaml:"dir" doc:"Where the commands run. Default: the contract's folder."`
	Install string   `yaml:"install" doc:"Builds the app. It has no network: sandbox.setup fetches packages."`
	Seed    string   `yaml:"seed" doc:"Makes the app's data, before it starts."`
	Start   string   `yaml:"start" doc:"Runs the server, which finds its port in $PORT. Default: detected."`
	Port    Amount   `yaml:"port" doc:"Default: the one that the app opens."`
	Health  string   `yaml:"health" doc:"A path that gives a 2xx once the app is up. Default: the first usual one that it has, or /."`
	Status  Amount   `yaml:"status" doc:"Another status that counts as healthy, such as 401."`
	Login   string   `yaml:"login" doc:"Runs once the app is up, and prints the headers that later requests carry, such as Cookie."`
	Env     []string `yaml:"env" doc:"The names of variables that the app needs. One that sandbox.env does not set gets a stand-in."`
	Timeout Duration `yaml:"timeout" doc:"How long the app has to become healthy. Default: 1m."`
	Browser string   `yaml:"browser" doc:"An image with Chromium, for the screenshot. Default: proofloop-browser:local."`
}

func (c *Contract) validateApp() error {
	a := c.App
	if a == nil {
		return nil
	}
	_, badPath := url.ParseRequestURI(a.Health)
	switch {
	case c.States("app.start") && strings.TrimSpace(a.Start) == "":
		return c.Errorf("app.start", "app.start has no command: give it one, or remove it for the detected one")
	case c.States("app.port") && (a.Port < 1 || a.Port > 65535):
		return c.Errorf("app.port", "app.port must be from 1 to 65535, not %d", a.Port)
	case c.States("app.status") && (a.Status < 200 || a.Status > 499):
		return c.Errorf("app.status", "app.status must be from 200 to 499, not %d", a.Status)
	case a.Health != "" && (badPath != nil || a.Health[0] != '/' || strings.ContainsAny(a.Health, " \t")):
		return c.Errorf("app.health", "app.health must be a path such as /health, with no host, not %q", a.Health)
	case a.Dir != "" && !filepath.IsLocal(a.Dir):
		return c.Errorf("app.dir", "app.dir must be a folder under the contract's, not %q", a.Dir)
	}
	for i, name := range a.Env {
		if key := fmt.Sprintf("app.env[%d]", i); !envName.MatchString(name) {
			return c.Errorf(key, "%s must be the name of a variable, never its value: one that is no secret goes in sandbox.env", key)
		}
	}
	return nil
}
