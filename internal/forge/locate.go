package forge

import (
	"cmp"
	"regexp"
	"strings"

	"github.com/proofloop/proofloop/internal/contract"
	"github.com/proofloop/proofloop/internal/fault"
)

// remoteSyntax matches a URL, git's HOST:PATH or a path, and finds any host and the last two steps of the path.
var remoteSyntax = regexp.MustCompile(`^(?:(?:\w+://)?(?:[^@/]+@)?([^/:@]+)(?::\d+/|[:/]))?(?:.*/)?([\w.-]+/[\w.-]+?)(?:\.git)?/?$`)

// Locate gives the API and the name of the repository that a remote is of. The variables that GitHub's runners set
// fill in what its address does not say. No API is guessed from a host, since the token would be sent there.
func Locate(remote string, getenv func(string) string) (api, name string, err error) {
	var host string
	if m := remoteSyntax.FindStringSubmatch(remote); m != nil {
		host, name = strings.ToLower(m[1]), m[2]
	}
	api = getenv("GITHUB_API_URL")
	if host == "github.com" || host == "ssh.github.com" {
		api = cmp.Or(api, contract.DefaultGitHubAPI)
	} else if strings.Trim(host, ".") == "" || name == "" {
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
