package activities

import (
	"cmp"
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/proofloop/proofloop/internal/fault"
	"github.com/proofloop/proofloop/internal/repo"
	"github.com/proofloop/proofloop/internal/trigger"
)

// Vetting is an event with its branch and its commit filled in. If it has a Fate, it is to have no run.
type Vetting struct {
	trigger.Case
	Fate trigger.Fate `json:"fate,omitempty"`
	Why  string       `json:"why,omitempty"`
}

// VetEvent asks GitHub and the repo what no payload is trusted with: who may write, and what is on which branch.
func (t *Triggers) VetEvent(ctx context.Context, c trigger.Case) (v Vetting, err error) {
	v.Case = c
	err = t.try(ctx, c, func(ctx context.Context) error {
		terms, err := t.terms(c)
		if err = cmp.Or(t.docket(ctx, func(d *trigger.Docket) error { d.Ensure(c); return nil }), err); err != nil || terms.schedule.Bench != "" {
			return err
		}
		if v.Repo = terms.Name; c.Kind == trigger.Comment {
			if v.Why, err = t.vetComment(ctx, &v.Case); v.Why != "" || err != nil {
				v.Fate = trigger.Ignored
				return err
			}
		}
		m, err := t.mirror(ctx, terms)
		if err != nil {
			return err
		}
		defer m.Close()
		if err := locate(ctx, m, &v.Event); err != nil {
			return err
		} else if v.Why, err = t.alreadyTried(ctx, v.Case, terms); v.Why != "" || err != nil {
			v.Fate = trigger.Ignored
			return err
		}
		err = t.docket(ctx, func(d *trigger.Docket) error {
			if e := d.Ensure(c); c.Kind != trigger.Failure { // which has nothing to learn, and may have moved
				e.Case = v.Case
			}
			return nil
		})
		if err != nil {
			return err
		}
		return t.place(ctx, m, &v)
	})
	return v, err
}

// vetComment places a comment on its pull request's head, or says why it counts for nothing.
func (t *Triggers) vetComment(ctx context.Context, c *trigger.Case) (why string, err error) {
	hub := t.Forge.Repo(c.Repo)
	if allowed, err := hub.MayWrite(ctx, c.Author); !allowed {
		return fmt.Sprintf("%q has no write access to %s", c.Author, c.Repo), err
	}
	switch pull, err := hub.Pull(ctx, c.Pull); {
	case err != nil:
		return "", err
	case pull.Fork:
		return "the pull request is from a fork", nil
	case !pull.Open:
		return closedPull, nil
	default:
		c.Branch = pull.Head
	}
	if c.Review > 0 {
		c.Text, err = hub.WithNotes(ctx, c.Text, c.Pull, c.Review)
		c.Review = 0 // so that a retry does not add them again
	}
	return "", err
}

const closedPull = "the pull request is closed"

func (t *Triggers) mirror(ctx context.Context, terms terms) (*repo.Mirror, error) {
	login := t.Forge.Login()
	return repo.OpenMirror(ctx, filepath.Join(t.Base.Home.Serve(), "repos", strings.ToLower(terms.Name)), cmp.Or(terms.Clone, login.Site+terms.Name+".git"), login)
}

// locate fills in the branch and the commit that an event leaves open.
func locate(ctx context.Context, m *repo.Mirror, e *trigger.Event) (err error) {
	if e.Branch == "" {
		if e.Branch, err = m.DefaultBranch(ctx); err != nil {
			return err
		}
	}
	if e.Commit == "" {
		if e.Commit, err = m.Tip(ctx, e.Branch); err == nil && e.Commit == "" {
			return fault.Permanent("%s has no branch %q", e.Repo, e.Branch)
		}
	} else if !trigger.IsCommit(e.Commit) {
		return fault.Permanent("%q is not a commit's full id", e.Commit)
	}
	return err
}

// RevisitEvent finds out whether an event's commit is still worth a run, and on which branch.
func (t *Triggers) RevisitEvent(ctx context.Context, c trigger.Case) (Vetting, error) {
	v := Vetting{Case: c}
	err := t.try(ctx, c, func(ctx context.Context) error { return t.revisit(ctx, &v) })
	return v, err
}

func (t *Triggers) revisit(ctx context.Context, v *Vetting) error {
	terms, err := t.terms(v.Case)
	if err != nil {
		return err
	}
	if v.Kind == trigger.Comment {
		if pull, err := t.Forge.Repo(v.Repo).Pull(ctx, v.Pull); err != nil || !pull.Open {
			v.Fate, v.Why = trigger.Superseded, closedPull
			return err
		}
	}
	m, err := t.mirror(ctx, terms)
	if err != nil {
		return err
	}
	defer m.Close()
	return t.place(ctx, m, v)
}

// place moves an event that has been overtaken to another branch that its commit has failed on. With none left, it
// is superseded.
func (t *Triggers) place(ctx context.Context, m *repo.Mirror, v *Vetting) error {
	next := func(d *trigger.Docket) string { return d.Ensure(v.Case).Branch } // an earlier try may have moved it
	for {
		var branch string
		if err := t.docket(ctx, func(d *trigger.Docket) error { branch = next(d); return nil }); err != nil || branch == "" {
			v.Fate = trigger.Superseded
			return err
		}
		v.Branch, next = branch, func(d *trigger.Docket) string { return d.Move(v.ID) }
		why, err := t.overtaken(ctx, m, v.Event)
		if v.Why = why; why == "" {
			return err
		}
	}
}

// overtaken takes the order of commits from git, since deliveries come in any. A newer commit counts once GitHub has
// told of it: one that CI skips would otherwise leave a failure with no repair.
func (t *Triggers) overtaken(ctx context.Context, m *repo.Mirror, e trigger.Event) (why string, err error) {
	tip, err := m.Tip(ctx, e.Branch)
	if err != nil {
		return "", err
	} else if tip == "" {
		return fmt.Sprintf("%s has no branch %q", e.Repo, e.Branch), nil
	}
	newer, on, err := m.Since(ctx, e.Commit, tip)
	if err != nil {
		return "", err
	} else if !on {
		return fmt.Sprintf("the commit %.12s is not on the branch %q", e.Commit, e.Branch), nil
	}
	d, err := trigger.Read(t.Base.Home)
	if err != nil || !e.Yields() {
		return "", err
	}
	if i := slices.IndexFunc(newer, func(commit string) bool { return slices.Contains(d.HeardOf(e.Repo), commit) }); i >= 0 {
		return fmt.Sprintf("the branch %q has a newer commit, %.12s", e.Branch, newer[i]), nil
	}
	return "", nil
}
