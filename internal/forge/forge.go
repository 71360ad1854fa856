// Package forge is all that proofloop says to GitHub and hears from it. Every call waits out a rate limit, and every
// list is read to its last page. No call that makes something is repeated here: its caller must look first.
package forge

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"iter"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/google/go-github/v93/github"

	"github.com/proofloop/proofloop/internal/contract"
	"github.com/proofloop/proofloop/internal/fault"
	"github.com/proofloop/proofloop/internal/repo"
	"github.com/proofloop/proofloop/internal/text"
)

// SecretEnv names the variable with which webhooks are signed.
const SecretEnv = "PROOFLOOP_WEBHOOK_SECRET"

// tokenEnvs are in the order that they are tried.
var tokenEnvs = []string{"PROOFLOOP_GITHUB_TOKEN", "GITHUB_TOKEN", "GH_TOKEN"}

const (
	callTimeout = time.Minute
	// maxWaits is how often one call is told to come back later before it fails.
	maxWaits = 5
	// longestWait is a rate limit's window, and a little.
	longestWait = 65 * time.Minute
)

var fullPages = github.ListOptions{PerPage: 100}

// Client speaks to one GitHub.
type Client struct {
	api    *github.Client
	site   string // where its repositories are cloned from
	token  string
	secret string
	tell   func(string)
}

// New makes a client of the API at an address, with the environment's token if it has one.
func New(address string, getenv func(string) string, tell func(string)) (*Client, error) {
	u, err := url.Parse(address)
	if err != nil {
		return nil, err
	}
	c := &Client{site: u.Scheme + "://" + strings.TrimPrefix(u.Host, "api.") + "/", secret: getenv(SecretEnv), tell: tell}
	for _, name := range tokenEnvs {
		c.token = cmp.Or(c.token, strings.TrimSpace(getenv(name)))
	}
	options := []github.ClientOptionsFunc{github.WithURLs(&address, nil), github.WithTimeout(callTimeout), github.WithUserAgent("proofloop")}
	if c.token != "" {
		options = append(options, github.WithAuthToken(c.token))
	}
	c.api, err = github.NewClient(options...)
	return c, err
}

// Allows refuses a delivery that there is no token for. A push may have git's own credentials.
func (c *Client) Allows(d contract.Delivery) error {
	if c.token == "" && (d.PullRequest || d.Comment) {
		return fault.BadInput("a pull request or a comment needs a token: set GITHUB_TOKEN")
	}
	return nil
}

// Login is the token as git needs it.
func (c *Client) Login() repo.Login { return repo.Login{Site: c.site, Token: c.token} }

// CheckSecrets refuses a contract that would give the token, or the webhooks' secret, to its set-up.
func CheckSecrets(c *contract.Contract) error {
	for i, secret := range c.Sandbox.Secrets {
		if secret.Env == SecretEnv || slices.Contains(tokenEnvs, secret.Env) {
			return c.Errorf(fmt.Sprintf("sandbox.setup_secrets[%d]", i), "%s never enters a sandbox: give set-up a token of its own, under another name", secret.Env)
		}
	}
	return nil
}

// Repo is one repository of a client's.
type Repo struct {
	*Client
	owner, name string
}

// Repo names one, as OWNER/NAME.
func (c *Client) Repo(fullName string) Repo {
	owner, name, _ := strings.Cut(fullName, "/")
	return Repo{c, owner, name}
}

func (r Repo) String() string { return r.owner + "/" + r.name }

// Find fails if GitHub has no such repository for this token.
func (r Repo) Find(ctx context.Context) error {
	_, err := call(ctx, r, "look", func() (*github.Repository, *github.Response, error) {
		return r.api.Repositories.Get(ctx, r.owner, r.name)
	})
	return err
}

// call makes a request, and again after each wait that GitHub asks for. A request that was turned away did nothing.
func call[T any](ctx context.Context, r Repo, what string, request func() (T, *github.Response, error)) (T, error) {
	for waits := 0; ; waits++ {
		result, _, err := request()
		wait, limited := waitFor(err, time.Now())
		if !limited || waits == maxWaits || wait > longestWait {
			return result, explain(what, r, err, limited)
		}
		r.tell(fmt.Sprintf("GitHub's rate limit: waiting %s to %s", text.Duration(wait), what))
		select {
		case <-time.After(wait):
		case <-ctx.Done():
			return result, ctx.Err()
		}
	}
}

// all reads a list. If it has to wait, it begins again, since the pages may have moved meanwhile.
func all[T any](ctx context.Context, r Repo, what string, list func() iter.Seq2[T, error]) ([]T, error) {
	return call(ctx, r, what, func() (items []T, _ *github.Response, _ error) {
		for item, err := range list() {
			if err != nil {
				return nil, nil, err
			}
			items = append(items, item)
		}
		return items, nil, nil
	})
}

// waitFor says how long a refusal asks its caller to stay away. Where it names no time, GitHub asks for a minute.
func waitFor(err error, now time.Time) (wait time.Duration, limited bool) {
	if spent, ok := errors.AsType[*github.RateLimitError](err); ok {
		return max(0, spent.Rate.Reset.Sub(now)) + time.Second, true
	} else if hasty, ok := errors.AsType[*github.AbuseRateLimitError](err); ok {
		return max(time.Second, *cmp.Or(hasty.RetryAfter, new(time.Minute))), true
	} else if refusal, ok := errors.AsType[*github.ErrorResponse](err); ok && (status(err) == http.StatusForbidden || status(err) == http.StatusTooManyRequests) {
		if seconds, err := strconv.ParseUint(refusal.Response.Header.Get("Retry-After"), 10, 31); err == nil {
			return max(time.Second, time.Duration(seconds)*time.Second), true
		}
		return time.Minute, status(err) == http.StatusTooManyRequests
	}
	return 0, false
}

// status is that of a refusal, or zero.
func status(err error) int {
	if refusal, ok := errors.AsType[*github.ErrorResponse](err); ok {
		return refusal.Response.StatusCode
	}
	return 0
}

func explain(what string, r Repo, err error, limited bool) error {
	switch code := status(err); {
	case err == nil:
		return nil
	case limited, code < 400, code >= 500, code == http.StatusRequestTimeout,
		code == http.StatusUnprocessableEntity && strings.Contains(err.Error(), "already exists"): // which the next look will find
		return fmt.Errorf("%s in %s: %w", what, r, err)
	case code == http.StatusUnprocessableEntity:
		return fault.Permanent("%s in %s: %w", what, r, err)
	case code == http.StatusNotFound: // which is also what a private repository says to a stranger
		return fault.Permanent("%s in %s: %w; check the repository's name, the API's address, and that the token may do this", what, r, err)
	default:
		return fault.Permanent("%s in %s: %w; check that the token is valid and may do this", what, r, err)
	}
}
