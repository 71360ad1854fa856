package forge

import (
	"cmp"
	"regexp"
	"strings"

	"github.com/proofloop/proofloop/internal/contract"
	"github.com/proofloop/proofloop/internal/fault"
)

var (
	// remoteHost finds the host of a URL, or of git's HOST:PATH. A path has none.
	remoteHost = regexp.MustCompile(`^\w+://(?:[^@/]+@)?([^/:]*)|^(?:[^@/]+@)?([^/:]+):`)
	remoteName = regexp.MustCompile(`([\w.-]+/[\w.-]+?)(?:\.git)?/?$`)
)

// Locate gives the API and the name of the repository that a remote is of. The variables that GitHub's runners set
// fill in what its address does not say. No API is guessed from a host, since the token would be sent there.
func Locate(remote string, getenv func(string) string) (api, name string, err error) {
	var host string
	if m := remoteHost.FindStringSubmatch(remote); m != nil {
		host = strings.ToLower(m[1] + m[2])
	}
	if m := remoteName.FindStringSubmatch(remote); m != nil {
		name = m[1]
	}
	api = getenv("GITHUB_API_URL")
	if host == "github.com" || host == "ssh.github.com" {
		api = cmp.Or(api, contract.DefaultGitHubAPI)
	} else if host == "" || name == "" {
		name = cmp.Or(getenv("GITHUB_REPOSITORY"), name)
	}
	switch {
	case api == "":
		return "", "", fault.BadInput("the remote origin is not on github.com: set GITHUB_API_URL, as to https://HOST/api/v3")
	case !contract.IsAPI(api):
		return "", "", fault.BadInput("GITHUB_API_URL must be an http or https URL, with no password in it")
	case !contract.IsRepoName(name):
		return "", "", fault.BadInput("the remote origin does not say which repository it is: set GITHUB_REPOSITORY to OWNER/NAME")
	}
	return api, name, nil
}
