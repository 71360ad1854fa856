package contract

import (
	"cmp"
	"fmt"
	"net"
	"net/url"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/proofloop/proofloop/internal/money"
)

// Defaults for what the file of `serve` leaves out.
const (
	DefaultListen      = "127.0.0.1:8750"
	DefaultRunsAtOnce  = 2
	DefaultQueue       = 100
	DefaultRetries     = 5
	DefaultDailyBudget = 20 * money.Dollar

	// MaxRetries is about ten minutes of them.
	MaxRetries = 15
)

// Serve is the file of `proofloop serve`, with its defaults filled in and its paths made absolute.
type Serve struct {
	Version     Count      `yaml:"version"`
	Listen      string     `yaml:"listen"`
	GitHubAPI   string     `yaml:"github_api"`
	TaskQueue   string     `yaml:"task_queue"`
	Concurrency Count      `yaml:"concurrency"`
	Sandboxes   Count      `yaml:"sandboxes"`
	Queue       Count      `yaml:"queue"`
	Retries     *Amount    `yaml:"retries"`
	DailyBudget *Dollars   `yaml:"daily_budget_usd"`
	Repos       []Served   `yaml:"repos"`
	Schedules   []Schedule `yaml:"schedules"`

	Document
}

// Served is a repository whose events are taken.
type Served struct {
	Name        string   `yaml:"name"`
	Clone       string   `yaml:"clone"` // empty: from GitHub, over HTTPS
	Contract    string   `yaml:"contract"`
	Deliver     Delivery `yaml:"deliver"`
	Branches    []string `yaml:"branches"`
	DailyBudget *Dollars `yaml:"daily_budget_usd"`
}

// Watches reports whether a failure on a branch is to be repaired.
func (r Served) Watches(branch string) bool {
	return r.Branches == nil || slices.ContainsFunc(r.Branches, func(pattern string) bool { return doublestar.MatchUnvalidated(pattern, branch) })
}

// Repo finds a repository. GitHub's names have no letter case.
func (s *Serve) Repo(name string) (Served, bool) {
	if i := slices.IndexFunc(s.Repos, func(r Served) bool { return strings.EqualFold(r.Name, name) }); i >= 0 {
		return s.Repos[i], true
	}
	return Served{}, false
}

// ReadServe reads and validates the file, but none that it names.
func ReadServe(path string) (*Serve, error) {
	s := &Serve{Document: Document{Path: path, kind: "serve file"}}
	if err := s.read(path, s); err != nil {
		return nil, err
	}
	s.Listen, s.GitHubAPI = cmp.Or(s.Listen, DefaultListen), cmp.Or(s.GitHubAPI, DefaultGitHubAPI)
	s.Concurrency, s.Queue = cmp.Or(s.Concurrency, DefaultRunsAtOnce), cmp.Or(s.Queue, DefaultQueue)
	s.Retries, s.DailyBudget = cmp.Or(s.Retries, new(Amount(DefaultRetries))), cmp.Or(s.DailyBudget, new(Dollars(DefaultDailyBudget)))
	err := cmp.Or(s.validateVersion(s.Version), s.validateSettings())
	for i := range s.Repos {
		err = cmp.Or(err, s.settleRepo(i))
	}
	for i := range s.Schedules {
		err = cmp.Or(err, s.settleSchedule(i))
	}
	return s, err
}

var plainName = regexp.MustCompile(`^[A-Za-z0-9][\w-]{0,49}$`)

func (s *Serve) validateSettings() error {
	switch _, _, err := net.SplitHostPort(s.Listen); {
	case err != nil:
		return s.Errorf("listen", "listen must be HOST:PORT, such as %s, not %q", DefaultListen, s.Listen)
	case !IsAPI(s.GitHubAPI):
		return s.Errorf("github_api", "github_api must be a URL such as %s or https://HOST/api/v3, with no password in it", DefaultGitHubAPI)
	case s.TaskQueue != "" && !plainName.MatchString(s.TaskQueue):
		return s.Errorf("task_queue", "task_queue must be at most 50 letters, digits, - and _, not %q", s.TaskQueue)
	case *s.Retries > MaxRetries:
		return s.Errorf("retries", "retries must be from 0 to %d", MaxRetries)
	case len(s.Repos)+len(s.Schedules) == 0:
		return s.Errorf("repos", "%s has nothing to serve: add repos: [{name: OWNER/NAME, contract: ./proofloop.yaml}]", s.Path)
	}
	return nil
}

// isURL tells git's addresses, which have a colon before any slash, from its paths.
var isURL = regexp.MustCompile(`^[^/]+:`).MatchString

func (s *Serve) settleRepo(i int) error {
	r, key := &s.Repos[i], fmt.Sprintf("repos[%d]", i)
	address, _ := url.Parse(r.Clone)
	switch {
	case !IsRepoName(r.Name) || strings.HasSuffix(r.Name, ".git"):
		return s.Errorf(key+".name", "a repo's name must be OWNER/NAME, as on GitHub, not %q", r.Name)
	case slices.ContainsFunc(s.Repos[:i], func(other Served) bool { return strings.EqualFold(other.Name, r.Name) }):
		return s.Errorf(key+".name", "%s is listed twice", r.Name)
	case r.Contract == "":
		return s.Errorf(key, "%s needs a contract, which is a file of yours: the one in an event's tree is never used", r.Name)
	case address != nil && address.User != nil && strings.HasPrefix(address.Scheme, "http"):
		return s.Errorf(key+".clone", "clone must have no login in it, which git would keep in a file: set GITHUB_TOKEN")
	case r.Branches != nil && len(r.Branches) == 0:
		return s.Errorf(key+".branches", "branches is empty: name some, or leave it out for all")
	case slices.ContainsFunc(r.Branches, func(pattern string) bool {
		return !doublestar.ValidatePattern(pattern) || strings.HasPrefix(pattern, "refs/")
	}):
		return s.Errorf(key+".branches", "branches must be names with no refs/heads/, or patterns such as release/*")
	}
	if !isURL(r.Clone) {
		r.Clone = s.absolute(r.Clone)
	}
	r.Contract, r.DailyBudget = s.absolute(r.Contract), cmp.Or(r.DailyBudget, s.DailyBudget)
	return nil
}

func (s *Serve) absolute(path string) string {
	if path != "" {
		path, _ = filepath.Abs(s.HostPath(path))
	}
	return path
}
