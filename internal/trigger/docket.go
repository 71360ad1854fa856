package trigger

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/proofloop/proofloop/internal/money"
)

// remembered is how many of a repo's latest commits are kept as heard of.
const remembered = 200

// Docket is the events that are open or have failed, and what each repo has spent. Its methods are pure.
type Docket struct {
	Version   int                 `json:"version"`
	TaskQueue string              `json:"task_queue"`
	Schedules []string            `json:"schedules,omitempty"` // the ids of those that were made in Temporal
	Open      []Entry             `json:"open,omitempty"`      // oldest first
	Failed    []Failed            `json:"failed,omitempty"`
	Charges   []Charge            `json:"charges,omitempty"`
	Heard     map[string][]string `json:"heard,omitempty"`  // commits that GitHub has told of, by repo
	Latest    map[string]Repair   `json:"latest,omitempty"` // of each schedule, by its name
}

// Repair is a schedule's run, with a hash of the commit and the contract that it was Of.
type Repair struct {
	Run string `json:"run_id"`
	Of  string `json:"of"`
}

// Entry is an open event.
type Entry struct {
	Case
	// Also are the other branches that its commit has failed on, and that it may move to.
	Also []string `json:"also_on,omitempty"`
	Need *Need    `json:"need,omitempty"` // nil: it has not asked for a seat
	Seat *Seat    `json:"seat,omitempty"`
}

// Need is what a run asks of its repo's daily budget.
type Need struct {
	Run   string    `json:"run_id,omitempty"` // of a repair
	Wants money.USD `json:"wants_usd"`
	Daily money.USD `json:"daily_budget_usd"`
	// Spent is by a run that the event has had before. If that is to be reopened, Reopens is the Leg that it will have.
	Spent   money.USD `json:"spent_usd,omitempty"`
	Reopens int       `json:"reopens,omitempty"`
}

// Seat is leave to work, and to spend Grant more.
type Seat struct {
	Need
	Grant money.USD `json:"grant_usd"`
}

// Budget is the run's, in all.
func (s Seat) Budget() money.USD { return s.Spent + s.Grant }

// Failed is an event that is kept for a person.
type Failed struct {
	Case
	Also  []string  `json:"also_on,omitempty"`
	Error string    `json:"error"`
	At    time.Time `json:"failed_at"`
}

// Charge is what a run spent. It counts on the day that the run ended; until then, all of its grant did.
type Charge struct {
	Repo string    `json:"repo"`
	Cost money.USD `json:"cost_usd"`
	At   time.Time `json:"at"`
}

// Why a run has no seat.
var (
	ErrWait  = errors.New("waiting for other runs to end")
	ErrSpent = errors.New("its repo's daily budget is spent")
)

// Entry gives an open event, or nil.
func (d *Docket) Entry(id string) *Entry {
	if i := slices.IndexFunc(d.Open, func(e Entry) bool { return e.ID == id }); i >= 0 {
		return &d.Open[i]
	}
	return nil
}

// Failure gives an event that has failed, or nil.
func (d *Docket) Failure(id string) *Failed {
	if i := slices.IndexFunc(d.Failed, func(f Failed) bool { return f.ID == id }); i >= 0 {
		return &d.Failed[i]
	}
	return nil
}

// Knows reports whether an event is open or has failed.
func (d *Docket) Knows(id string) bool { return d.Entry(id) != nil || d.Failure(id) != nil }

// HasRoom reports whether a queue of some length can take an event. A failure may come in beside one of its branch,
// since one of the two is about to be superseded: to turn away the newer would leave the branch with no repair.
func (d *Docket) HasRoom(c Case, length int) bool {
	rival := func(e Entry) bool {
		return e.Kind == Failure && c.Kind == Failure && strings.EqualFold(e.Repo, c.Repo) && e.Branch == c.Branch
	}
	return len(d.Open) < length || len(d.Open) < 2*length && slices.ContainsFunc(d.Open, rival)
}

// Awaits reports whether a run is that of an event that is open or has failed.
func (d *Docket) Awaits(run string) bool {
	return d.Knows(run) || d.Knows(run[:max(0, strings.LastIndexByte(run, '-'))]) // as RunID makes them
}

// RunID is that of an event's nth repair. It has another only if the last was cancelled as superseded.
func (c Case) RunID(n int) string {
	if n == 1 {
		return c.ID
	}
	return fmt.Sprint(c.ID, "-", n)
}

// Repeat notes that an event which it knows has been delivered again, perhaps of another branch.
func (d *Docket) Repeat(c Case) {
	const most = 20
	note := func(branch string, also *[]string) {
		if c.Kind == Failure && c.Branch != branch && len(*also) < most && !slices.Contains(*also, c.Branch) {
			*also = append(*also, c.Branch)
		}
	}
	if e := d.Entry(c.ID); e != nil {
		note(e.Branch, &e.Also)
	} else if f := d.Failure(c.ID); f != nil {
		note(f.Branch, &f.Also)
	}
}

// Move puts an open event on the next branch that it has failed on, if there is one.
func (d *Docket) Move(id string) (branch string) {
	e := d.Entry(id)
	if e == nil || len(e.Also) == 0 {
		return ""
	}
	e.Branch, e.Also = e.Also[0], e.Also[1:]
	return e.Branch
}

// Enter opens an event, or records what has been learnt of one that is open.
func (d *Docket) Enter(c Case) {
	if d.Entry(c.ID) == nil {
		d.Open = append(d.Open, Entry{Case: c, Also: cmp.Or(d.Failure(c.ID), &Failed{}).Also})
	}
	d.Entry(c.ID).Case = c
	d.Forget(c.ID)
}

// Ensure gives an event's entry, and opens it if the docket has lost it.
func (d *Docket) Ensure(c Case) *Entry {
	if d.Entry(c.ID) == nil {
		d.Enter(c)
	}
	return d.Entry(c.ID)
}

// Forget drops a failed event.
func (d *Docket) Forget(id string) {
	d.Failed = slices.DeleteFunc(d.Failed, func(f Failed) bool { return f.ID == id })
}

// Hear notes that a branch has been at a commit, and gives the workflows that this may supersede.
func (d *Docket) Hear(repo, branch, commit string) (workflows []string) {
	if heard := d.HeardOf(repo); commit != "" && !slices.Contains(heard, commit) {
		if d.Heard == nil {
			d.Heard = map[string][]string{}
		}
		d.Heard[strings.ToLower(repo)] = append(heard[max(0, len(heard)-remembered+1):], commit)
	}
	for _, e := range d.Open {
		if e.Yields() && strings.EqualFold(e.Repo, repo) && cmp.Or(e.Branch, branch) == branch && (e.Commit != commit || commit == "") {
			workflows = append(workflows, e.Workflow)
		}
	}
	return workflows
}

// HeardOf gives a repo's commits.
func (d *Docket) HeardOf(repo string) []string { return d.Heard[strings.ToLower(repo)] }

// Seat lets an event's run begin, in its turn among so many at once. Asked again, it gives the same answer.
func (d *Docket) Seat(c Case, need Need, atOnce int, now time.Time) (Seat, error) {
	asking := d.Ensure(c)
	if asking.Seat != nil {
		return *asking.Seat, nil
	}
	asking.Need = &need
	grant, err := d.grant(*asking, now)
	if err != nil {
		return Seat{}, err
	}
	if d.ahead(c.ID, now) >= atOnce {
		return Seat{}, ErrWait
	}
	asking.Seat = &Seat{need, grant}
	return *asking.Seat, nil
}

// ahead counts the events that have a seat, and the older ones that could take one now.
func (d *Docket) ahead(id string, now time.Time) (n int) {
	older := true
	for _, e := range d.Open {
		if older = older && e.ID != id; e.Seat != nil {
			n++
		} else if older && e.Need != nil {
			if _, err := d.grant(e, now); err == nil {
				n++
			}
		}
	}
	return n
}

// grant is all that a run wants, if its repo has that left. If not, it waits for the repo's other runs, which seldom
// spend all of theirs; and then it has what there is, unless that is too little to be worth a start.
func (d *Docket) grant(e Entry, now time.Time) (money.USD, error) {
	spent, held := d.Spend(e.Repo, now)
	first := slices.IndexFunc(d.Open, func(o Entry) bool {
		return o.Seat == nil && o.Need != nil && o.Need.Wants > 0 && strings.EqualFold(o.Repo, e.Repo)
	})
	switch left := max(0, e.Need.Daily-spent-held); {
	case e.Need.Wants > 0 && d.Open[first].ID != e.ID: // the money goes to the oldest
		return 0, ErrWait
	case left >= e.Need.Wants:
		return e.Need.Wants, nil
	case held > 0:
		return 0, ErrWait
	case left <= min(e.Need.Wants, e.Need.Daily)/10:
		return 0, ErrSpent
	default:
		return left, nil
	}
}

// Spend gives what a repo's runs have spent today, by UTC, and what is held for those under way.
func (d *Docket) Spend(repo string, now time.Time) (spent, held money.USD) {
	for _, c := range d.Charges {
		if strings.EqualFold(c.Repo, repo) && !c.At.Before(midnight(now)) {
			spent += c.Cost
		}
	}
	for _, e := range d.Open {
		if strings.EqualFold(e.Repo, repo) && e.Seat != nil {
			held += e.Seat.Grant
		}
	}
	return spent, held
}

func midnight(now time.Time) time.Time { return now.Truncate(24 * time.Hour) }

// Close ends an event, which is kept if it has a failure. cost is all that its run has ever spent; if that is not
// known for certain, it is nil, and the whole grant is charged.
func (d *Docket) Close(id string, cost *money.USD, failure string, now time.Time) {
	e := d.Entry(id)
	if e == nil {
		return
	}
	d.Charges = slices.DeleteFunc(d.Charges, func(c Charge) bool { return c.At.Before(midnight(now)) })
	if e.Seat != nil && e.Seat.Grant > 0 {
		if charge := *cmp.Or(cost, new(e.Seat.Budget())) - e.Seat.Spent; charge > 0 {
			d.Charges = append(d.Charges, Charge{e.Repo, charge, now})
		}
	}
	if failure != "" {
		d.Failed = append(d.Failed, Failed{e.Case, e.Also, failure, now})
	}
	d.Open = slices.DeleteFunc(d.Open, func(e Entry) bool { return e.ID == id })
}
