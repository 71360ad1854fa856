package npm

import (
	"archive/tar"
	"bytes"
	"crypto/sha512"
	"encoding/base64"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestOnlyThePinnedBytesAreHandedOn(t *testing.T) {
	program := filepath.Join(t.TempDir(), "mine")
	require.NoError(t, os.WriteFile(program, []byte("#!/bin/sh"), 0o700))
	var tarball, unpacked bytes.Buffer
	require.NoError(t, Pack(&tarball, program, "bin/tool"))
	registry := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		assert.Equal(t, "/npm/@scope/tool/-/tool-1.2.3.tgz", r.URL.Path)
		_, _ = w.Write(tarball.Bytes())
	}))
	defer registry.Close()
	sum := sha512.Sum512(tarball.Bytes())
	pinned := Package{"@scope/tool", "1.2.3", "sha512-" + base64.StdEncoding.EncodeToString(sum[:])}

	fetched, err := pinned.Fetch(t.Context(), registry.URL+"/npm/")
	require.NoError(t, err)
	defer fetched.Close()
	require.NoError(t, Unpack(tar.NewWriter(&unpacked), fetched))
	header, err := tar.NewReader(&unpacked).Next()
	require.NoError(t, err)
	assert.Equal(t, "bin/tool -rwxr-xr-x", header.Name+" "+header.FileInfo().Mode().String())

	tarball.WriteByte(0)
	_, err = pinned.Fetch(t.Context(), registry.URL+"/npm")
	assert.ErrorContains(t, err, "fails its integrity check")
}
