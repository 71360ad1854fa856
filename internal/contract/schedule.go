package contract

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/robfig/cron/v3"
)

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

// twoKindsOfDay matches a cron line that names both days of the month and days of the week.
var twoKindsOfDay = regexp.MustCompile(`^(.*\s)(\d\S*)(\s+\S+\s+)(\w\S*)$`)

// Crons are the lines that mean to Temporal what Cron means to cron, for which either kind of day is enough.
// Temporal wants both.
func (s Schedule) Crons() []string {
	if m := twoKindsOfDay.FindStringSubmatch(s.Cron); m != nil {
		return []string{m[1] + m[2] + m[3] + "*", m[1] + "*" + m[3] + m[4]}
	}
	return []string{s.Cron}
}

// Schedule finds a schedule.
func (s *Serve) Schedule(name string) (Schedule, bool) {
	if i := slices.IndexFunc(s.Schedules, func(one Schedule) bool { return strings.EqualFold(one.Name, name) }); i >= 0 {
		return s.Schedules[i], true
	}
	return Schedule{}, false
}

func (s *Serve) settleSchedule(i int) error {
	one, key := &s.Schedules[i], fmt.Sprintf("schedules[%d]", i)
	served, known := s.Repo(one.Repo)
	one.Cron = strings.TrimSpace(one.Cron)
	_, unknownZone := time.LoadLocation(one.Timezone)
	switch times, unread := cron.ParseStandard(sunday.ReplaceAllString(one.Cron, "${1}6")); {
	case !plainName.MatchString(one.Name):
		return s.Errorf(key+".name", "a schedule needs a name of at most 50 letters, digits, - and _, not %q", one.Name)
	case slices.ContainsFunc(s.Schedules[:i], func(other Schedule) bool { return strings.EqualFold(other.Name, one.Name) }):
		return s.Errorf(key+".name", "the name %q is taken by another schedule", one.Name)
	case unread != nil:
		return s.Errorf(key+".cron", `cron must be like "0 3 * * *", "@daily" or "@every 6h": %w`, unread)
	case times.Next(time.Now()).IsZero():
		return s.Errorf(key+".cron", "the time %q never comes", one.Cron)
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
