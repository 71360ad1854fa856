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
	"time"

	"github.com/bmatcuk/doublestar/v4"
	"github.com/robfig/cron/v3"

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

// Schedule is a repair of a Repo, or a Bench, at set times.
type Schedule struct {
	Name     string `yaml:"name"`
	Cron     string `yaml:"cron"`
	Timezone string `yaml:"timezone"`

	Repo     string `yaml:"repo"`
	Branch   string `yaml:"branch"`
	Contract string `yaml:"contract"`

	Bench    string `yaml:"bench"`
	Baseline string `yaml:"baseline"`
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

// Schedule finds a schedule.
func (s *Serve) Schedule(name string) (Schedule, bool) {
	if i := slices.IndexFunc(s.Schedules, func(one Schedule) bool { return strings.EqualFold(one.Name, name) }); i >= 0 {
		return s.Schedules[i], true
	}
	return Schedule{}, false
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
	case !IsRepoName(r.Name):
		return s.Errorf(key+".name", "a repo's name must be OWNER/NAME, as on GitHub, not %q", r.Name)
	case slices.ContainsFunc(s.Repos[:i], func(other Served) bool { return strings.EqualFold(other.Name, r.Name) }):
		return s.Errorf(key+".name", "%s is listed twice", r.Name)
	case r.Contract == "":
		return s.Errorf(key, "%s needs a contract, which is a file of yours: the one in an event's tree is never used", r.Name)
	case address != nil && address.User != nil && strings.HasPrefix(address.Scheme, "http"):
		return s.Errorf(key+".clone", "clone must have no login in it, which git would keep in a file: set GITHUB_TOKEN")
	case slices.ContainsFunc(r.Branches, func(pattern string) bool { return !doublestar.ValidatePattern(pattern) }):
		return s.Errorf(key+".branches", "branches must be names, or patterns such as release/*")
	}
	if !isURL(r.Clone) {
		r.Clone = s.absolute(r.Clone)
	}
	r.Contract, r.DailyBudget = s.absolute(r.Contract), cmp.Or(r.DailyBudget, s.DailyBudget)
	return nil
}

func (s *Serve) settleSchedule(i int) error {
	one, key := &s.Schedules[i], fmt.Sprintf("schedules[%d]", i)
	served, known := s.Repo(one.Repo)
	one.Cron = strings.TrimSpace(one.Cron)
	_, unknownZone := time.LoadLocation(one.Timezone)
	switch _, unread := cron.ParseStandard(sunday.ReplaceAllString(one.Cron, "${1}6")); {
	case !plainName.MatchString(one.Name):
		return s.Errorf(key+".name", "a schedule needs a name of at most 50 letters, digits, - and _, not %q", one.Name)
	case slices.ContainsFunc(s.Schedules[:i], func(other Schedule) bool { return strings.EqualFold(other.Name, one.Name) }):
		return s.Errorf(key+".name", "the name %q is taken by another schedule", one.Name)
	case unread != nil:
		return s.Errorf(key+".cron", `cron must be like "0 3 * * *", "@daily" or "@every 6h": %w`, unread)
	case unknownZone != nil || one.Timezone == "Local":
		return s.Errorf(key+".timezone", "timezone must be a name such as Europe/Paris, not %q", one.Timezone)
	case (one.Repo == "") == (one.Bench == ""):
		return s.Errorf(key, "a schedule has either a repo to repair, or a bench to run")
	case one.Bench != "" && (one.Baseline == "" || one.Branch+one.Contract != ""):
		return s.Errorf(key, "a schedule with a bench takes a baseline, which is a results file, and no branch or contract")
	case one.Repo != "" && !known:
		return s.Errorf(key+".repo", "%s is not listed under repos", one.Repo)
	case one.Repo != "" && one.Baseline != "":
		return s.Errorf(key+".baseline", "a baseline is for a schedule with a bench")
	}
	one.Repo, one.Contract = served.Name, cmp.Or(s.absolute(one.Contract), served.Contract)
	one.Bench, one.Baseline = s.absolute(one.Bench), s.absolute(one.Baseline)
	return nil
}

// sunday matches a 7 that ends the days of the week. Temporal takes that, and the parser that checks the rest does not.
var sunday = regexp.MustCompile(`([ ,-])7$`)

func (s *Serve) absolute(path string) string {
	if path != "" {
		path, _ = filepath.Abs(s.HostPath(path))
	}
	return path
}
