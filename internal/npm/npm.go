// Package npm fetches pinned packages, and repacks them. It runs none of their scripts.
package npm

import (
	"archive/tar"
	"bufio"
	"cmp"
	"compress/gzip"
	"context"
	"crypto/sha512"
	"encoding/base64"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net/http"
	"net/url"
	"os"
	"path"
	"path/filepath"
	"strings"
	"time"

	"github.com/proofloop/proofloop/internal/fault"
)

const (
	maxBytes     = 2 << 30
	fetchTimeout = 20 * time.Minute
)

// Package is one exact release.
type Package struct {
	Name, Version string
	Integrity     string // as npm writes it: sha512-BASE64
}

// Registry is the one that this environment names, or else the public one.
func Registry(getenv func(string) string) string {
	return cmp.Or(getenv("NPM_CONFIG_REGISTRY"), getenv("npm_config_registry"), "https://registry.npmjs.org")
}

// Fetch gives the package's tarball, of which no byte is handed on before all have been checked.
func (p Package) Fetch(ctx context.Context, registry string) (_ io.ReadCloser, err error) {
	ctx, cancel := context.WithTimeout(ctx, fetchTimeout)
	defer cancel()
	address, err := url.JoinPath(registry, p.Name, "-", path.Base(p.Name)+"-"+p.Version+".tgz")
	if err != nil {
		return nil, fault.BadInput("NPM_CONFIG_REGISTRY must be a URL")
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, address, nil)
	if err != nil {
		return nil, err
	}
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		return nil, fmt.Errorf("%s answered %s", request.URL.Redacted(), response.Status)
	}

	file, err := os.CreateTemp("", "proofloop-npm-")
	if err != nil {
		return nil, err
	}
	hash := sha512.New()
	err = os.Remove(file.Name()) // it lasts while it is open, so a kill leaves nothing behind
	if err == nil {
		_, err = io.Copy(io.MultiWriter(file, hash), io.LimitReader(response.Body, maxBytes))
	}
	if got := "sha512-" + base64.StdEncoding.EncodeToString(hash.Sum(nil)); err == nil && got != p.Integrity {
		err = fault.Permanent("%s@%s from %s fails its integrity check: it is %s, not %s", p.Name, p.Version, request.URL.Host, got, p.Integrity)
	}
	if err == nil {
		_, err = file.Seek(0, io.SeekStart)
	}
	if err != nil {
		return nil, errors.Join(err, file.Close())
	}
	return file, nil
}

// Unpack copies a tarball's files to w, out of the one folder that they are in, for all to read.
func Unpack(w *tar.Writer, tarball io.Reader) error {
	unzipped, err := gzip.NewReader(tarball)
	if err != nil {
		return err
	}
	for r := tar.NewReader(unzipped); ; {
		header, err := r.Next()
		if errors.Is(err, io.EOF) {
			_, err = io.Copy(io.Discard, unzipped) // to its checksum
			return err
		} else if err != nil {
			return err
		}
		_, name, _ := strings.Cut(path.Clean(header.Name), "/")
		if header.Typeflag != tar.TypeReg || !filepath.IsLocal(name) {
			continue
		}
		if err := add(w, name, header.FileInfo(), r); err != nil {
			return err
		}
	}
}

func add(w *tar.Writer, name string, info fs.FileInfo, content io.Reader) error {
	mode := int64(0o644)
	if info.Mode()&0o111 != 0 {
		mode = 0o755
	}
	if err := w.WriteHeader(&tar.Header{Name: name, Mode: mode, Size: info.Size()}); err != nil {
		return err
	}
	_, err := io.Copy(w, content)
	return err
}

// Pack writes a tarball of what lies at from: a tarball already, a package's folder, or a lone
// program, which is given the path lone. The same files always give the same bytes.
func Pack(out io.Writer, from, lone string) error {
	if strings.HasSuffix(from, ".tgz") || strings.HasSuffix(from, ".tar.gz") {
		file, err := os.Open(from)
		if err != nil {
			return err
		}
		defer file.Close()
		return Unpack(tar.NewWriter(io.Discard), io.TeeReader(file, out)) // so that a damaged one is found now
	}
	buffered := bufio.NewWriter(out)
	zipped, _ := gzip.NewWriterLevel(buffered, gzip.NoCompression) // it is made again for each run
	w, size := tar.NewWriter(zipped), int64(0)
	err := filepath.Walk(from, func(name string, info fs.FileInfo, err error) error {
		if err != nil || !info.Mode().IsRegular() {
			return err
		}
		inside := strings.TrimPrefix(name, from)
		if inside = cmp.Or(inside, lone); inside == "" {
			return errors.New("this agent is more than one file")
		}
		if size += info.Size(); size > maxBytes {
			return fmt.Errorf("it is larger than the limit of %d GiB", maxBytes>>30)
		}
		file, err := os.Open(name)
		if err != nil {
			return err
		}
		defer file.Close()
		return add(w, path.Join("package", inside), info, file)
	})
	return errors.Join(err, w.Close(), zipped.Close(), buffered.Flush())
}
