package sandbox

import (
	"cmp"
	"fmt"
	"io"
	"os"
	"strings"

	"github.com/docker/cli/cli/config"
	dockercontext "github.com/docker/cli/cli/context/docker"
	"github.com/docker/cli/cli/context/store"
	"github.com/docker/docker/client"
)

// engineOptions chooses the engine by the docker command's own rules, with its own code.
func engineOptions() ([]client.Opt, error) {
	if host := os.Getenv(client.EnvOverrideHost); strings.HasPrefix(host, "ssh://") {
		return (&dockercontext.Endpoint{EndpointMeta: dockercontext.EndpointMeta{Host: host}}).ClientOpts()
	} else if host != "" {
		return []client.Opt{client.FromEnv}, nil
	}
	name := cmp.Or(os.Getenv("DOCKER_CONTEXT"), config.LoadDefaultConfigFile(io.Discard).CurrentContext, "default")
	if name == "default" {
		return []client.Opt{client.FromEnv}, nil
	}
	options, err := contextOptions(name)
	if err != nil {
		return nil, fmt.Errorf("read the Docker context %q: %w", name, err)
	}
	return options, nil
}

func contextOptions(name string) ([]client.Opt, error) {
	contexts := store.New(config.ContextStoreDir(), store.NewConfig(nil,
		store.EndpointTypeGetter(dockercontext.DockerEndpoint, func() any { return &dockercontext.EndpointMeta{} })))
	metadata, err := contexts.GetMetadata(name)
	if err != nil {
		return nil, err
	}
	meta, err := dockercontext.EndpointFromContext(metadata)
	if err != nil {
		return nil, err
	}
	endpoint, err := dockercontext.WithTLSData(contexts, name, meta)
	if err != nil {
		return nil, err
	}
	return endpoint.ClientOpts()
}
