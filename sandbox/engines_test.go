package sandbox_test

import (
	"cmp"
	"context"
	"net"
	"os"
	"reflect"
	"strings"
	"testing"
	"time"

	"github.com/docker/docker/client"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/proofloop/proofloop/internal/contract"
	"github.com/proofloop/proofloop/internal/splice"
	"github.com/proofloop/proofloop/sandbox"
)

// engine is one way to run sandboxes. Its Test methods are the suite that every way must pass.
type engine struct {
	sandbox.Backend
	runtime string
}

func TestBackend(t *testing.T) {
	engines := map[string]engine{}
	for runtime := range strings.FieldsSeq(cmp.Or(os.Getenv("PROOFLOOP_TEST_RUNTIMES"), "runc runsc")) {
		engines[runtime] = engine{connect(t), runtime}
	}
	t.Setenv("DOCKER_HOST", overTCP(t))
	engines["tcp"] = engine{connect(t), ""}

	for name, e := range engines {
		t.Run(name, func(t *testing.T) {
			for method, test := range reflect.ValueOf(e).Methods() {
				if name, isTest := strings.CutPrefix(method.Name, "Test"); isTest {
					t.Run(name, func(t *testing.T) {
						t.Parallel()
						test.Call([]reflect.Value{reflect.ValueOf(t)})
					})
				}
			}
		})
	}
}

func connect(t *testing.T) sandbox.Backend {
	backend, err := sandbox.NewDocker()
	require.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, backend.Close()) })
	return backend
}

// overTCP gives the engine an address on loopback.
func overTCP(t *testing.T) string {
	api, err := client.NewClientWithOpts(client.FromEnv)
	require.NoError(t, err)
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(t, err)
	t.Cleanup(func() { listener.Close() })
	go splice.Forward(listener, func() (net.Conn, error) { return api.Dialer()(context.Background()) })
	return "tcp://" + listener.Addr().String()
}

func (e engine) start(t *testing.T, spec sandbox.Spec) sandbox.Sandbox {
	spec.Image, spec.Runtime, spec.Lifetime = cmp.Or(spec.Image, contract.DefaultImage), e.runtime, cmp.Or(spec.Lifetime, 10*time.Minute)
	box, err := e.Start(t.Context(), spec)
	require.NoError(t, err, "`make test` provides the engine, its runtimes and the image")
	t.Cleanup(box.Discard)
	return box
}
