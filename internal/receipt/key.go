package receipt

import (
	"bytes"
	"context"
	"crypto"
	"crypto/ed25519"
	"crypto/x509"
	"encoding/pem"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"github.com/google/renameio/v2"
	"github.com/secure-systems-lab/go-securesystemslib/dsse"

	"github.com/proofloop/proofloop/internal/background"
	"github.com/proofloop/proofloop/internal/fault"
	"github.com/proofloop/proofloop/internal/home"
)

// Key is the public half of a signing key.
type Key struct {
	ID     string // its fingerprint, as OpenSSH writes one
	PEM    []byte
	public ed25519.PublicKey
}

// KeyPath is where a home keeps its public key.
func KeyPath(h home.Home) string { return filepath.Join(h.Keys(), "receipt.pub.pem") }

// HomeKey gives a home's public key, and makes the pair on first use.
func HomeKey(ctx context.Context, h home.Home) (Key, error) {
	s, err := openSigner(ctx, h)
	return s.Key, err
}

// ReadKey reads a public key from a PEM file.
func ReadKey(path string) (Key, error) {
	data, err := os.ReadFile(path)
	if err != nil {
		return Key{}, fault.BadInput("read the public key: %w", err)
	}
	public, ok := decodeKey[ed25519.PublicKey](data, x509.ParsePKIXPublicKey)
	if !ok {
		return Key{}, fault.BadInput("%s is not an Ed25519 public key in PEM form: `proofloop receipt key` prints one", path)
	}
	return newKey(public)
}

func newKey(public ed25519.PublicKey) (Key, error) {
	id, idErr := dsse.SHA256KeyID(public)
	der, err := x509.MarshalPKIXPublicKey(public)
	return Key{id, pem.EncodeToMemory(&pem.Block{Type: "PUBLIC KEY", Bytes: der}), public}, errors.Join(idErr, err)
}

func decodeKey[K any](data []byte, parse func(der []byte) (any, error)) (key K, ok bool) {
	if block, _ := pem.Decode(bytes.TrimPrefix(data, byteOrderMark)); block != nil {
		parsed, _ := parse(block.Bytes)
		key, ok = parsed.(K)
	}
	return key, ok
}

// verifier is a Key as a dsse.Verifier.
type verifier struct{ Key }

func (v verifier) KeyID() (string, error)   { return v.ID, nil }
func (v verifier) Public() crypto.PublicKey { return v.public }

func (v verifier) Verify(_ context.Context, data, signature []byte) error {
	if !ed25519.Verify(v.public, data, signature) {
		return errors.New("the signature does not match")
	}
	return nil
}

// signer is a home's pair of keys as a dsse.Signer.
type signer struct {
	verifier
	private ed25519.PrivateKey
}

func (s signer) Sign(_ context.Context, data []byte) ([]byte, error) {
	return ed25519.Sign(s.private, data), nil
}

// openSigner holds a lock, or two first runs would each make a key, and one's receipt never verify.
func openSigner(ctx context.Context, h home.Home) (s signer, err error) {
	path := filepath.Join(h.Keys(), "receipt.pem")
	unlock, err := background.Lock(ctx, path+".lock")
	if err != nil {
		return s, err
	}
	defer unlock()
	data, err := os.ReadFile(path)
	if errors.Is(err, os.ErrNotExist) {
		data, err = makeKey(path)
	}
	if err != nil {
		return s, fmt.Errorf("open the signing key: %w", err)
	}
	var ok bool
	if s.private, ok = decodeKey[ed25519.PrivateKey](data, x509.ParsePKCS8PrivateKey); !ok {
		return s, fault.Permanent("%s is not an Ed25519 private key in PKCS #8 PEM form", path)
	}
	if s.Key, err = newKey(s.private.Public().(ed25519.PublicKey)); err != nil {
		return s, err
	}
	if published, _ := os.ReadFile(KeyPath(h)); !bytes.Equal(published, s.PEM) {
		err = renameio.WriteFile(KeyPath(h), s.PEM, 0o644)
	}
	return s, err
}

func makeKey(path string) ([]byte, error) {
	_, private, err := ed25519.GenerateKey(nil)
	if err != nil {
		return nil, err
	}
	der, err := x509.MarshalPKCS8PrivateKey(private)
	if err != nil {
		return nil, err
	}
	data := pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: der})
	return data, renameio.WriteFile(path, data, 0o600)
}
