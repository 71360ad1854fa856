package egress

import (
	"crypto/x509"
	"encoding/pem"
	"fmt"
	"os"
	"path"
	"strings"

	"software.sslmate.com/src/go-pkcs12"

	"github.com/proofloop/proofloop/internal/tree"
)

// SystemBundles are where Linux distributions and macOS keep the authorities that they trust.
var SystemBundles = []string{"/etc/ssl/certs/ca-certificates.crt", "/etc/pki/tls/certs/ca-bundle.crt", "/etc/ssl/cert.pem"}

// bundleVariables each name a bundle to some tool, on the worker's machine and in a sandbox alike.
var bundleVariables = []string{
	"SSL_CERT_FILE", "NODE_EXTRA_CA_CERTS", "REQUESTS_CA_BUNDLE", "PIP_CERT", "CURL_CA_BUNDLE", "GIT_SSL_CAINFO", "CARGO_HTTP_CAINFO",
}

const (
	bundleFile     = "authorities.pem"
	javaBundleFile = "authorities.p12"
)

// Env points a sandbox's tools at the proxy. With a trustDir, they also trust the Authorities in it.
func Env(trustDir string) []string {
	const direct = "localhost,127.0.0.1,::1"
	address := fmt.Sprintf("http://127.0.0.1:%d", port)
	env := []string{"NO_PROXY=" + direct, "no_proxy=" + direct, "YARN_HTTP_PROXY=" + address, "YARN_HTTPS_PROXY=" + address}
	for _, name := range []string{"HTTP_PROXY", "HTTPS_PROXY"} {
		env = append(env, name+"="+address, strings.ToLower(name)+"="+address)
	}
	if trustDir == "" {
		return env
	}
	for _, name := range bundleVariables {
		env = append(env, name+"="+path.Join(trustDir, bundleFile))
	}
	// Java reads none of those variables.
	java := fmt.Sprintf("-Dhttp.proxyHost=127.0.0.1 -Dhttp.proxyPort=%d -Dhttps.proxyHost=127.0.0.1 -Dhttps.proxyPort=%[1]d "+
		"-Daether.connector.http.useSystemProperties=true -Djavax.net.ssl.trustStore=%s", port, path.Join(trustDir, javaBundleFile))
	return append(env, "MAVEN_OPTS="+java, "GRADLE_OPTS="+java)
}

// Authorities are the files that make a sandbox trust what this machine does, and what is in more.
// The proxy does not open TLS, so behind a company's that does, the sandbox meets its certificates.
func Authorities(getenv func(string) string, more ...[]byte) (tree.Files, error) {
	for _, name := range SystemBundles {
		bundle, _ := os.ReadFile(name) // each system has one of them
		more = append(more, bundle)
	}
	for _, variable := range bundleVariables {
		bundle, _ := os.ReadFile(getenv(variable))
		more = append(more, bundle)
	}
	var bundle []byte
	var certificates []*x509.Certificate
	seen := map[string]bool{}
	for _, rest := range more {
		// Only certificates: some people keep a private key in the same file.
		for block, rest := pem.Decode(rest); block != nil; block, rest = pem.Decode(rest) {
			if certificate, err := x509.ParseCertificate(block.Bytes); err == nil && !seen[string(block.Bytes)] {
				seen[string(block.Bytes)] = true
				bundle, certificates = append(bundle, pem.EncodeToMemory(block)...), append(certificates, certificate)
			}
		}
	}
	entries := make([]pkcs12.TrustStoreEntry, len(certificates))
	for i, certificate := range certificates {
		entries[i] = pkcs12.TrustStoreEntry{Cert: certificate, FriendlyName: fmt.Sprint(i)}
	}
	java, err := pkcs12.Passwordless.EncodeTrustStoreEntries(entries, "")
	return tree.Files{{Path: bundleFile, Mode: tree.Regular, Content: bundle}, {Path: javaBundleFile, Mode: tree.Regular, Content: java}}, err
}
