package run

import (
	"context"
	"errors"
	"fmt"
	"math"
	"regexp"
	"time"

	"github.com/proofloop/proofloop/internal/fault"
	"github.com/proofloop/proofloop/internal/money"
	"github.com/proofloop/proofloop/internal/store"
)

// Progress is where an attempt has got to. It rides on the attempt's heartbeats, and is in the
// store for those who watch.
type Progress struct {
	Tally   Tally   `json:"tally"`
	Elapsed Seconds `json:"elapsed_s"`
	Action  string  `json:"action,omitempty"` // the agent's latest, as one safe line
	// Recent are the last few of its actions, so that a watcher who looks seldom misses none.
	Recent []Action `json:"recent,omitempty"`
}

// Action is one thing that an agent did.
type Action struct {
	N    int       `json:"n"` // from 1
	Text string    `json:"text"`
	Cost money.USD `json:"cost_usd"` // of the attempt by then
}

// Tally is the total of an attempt's spend journal. Of two tallies, the later has the higher Seq.
type Tally struct {
	Seq int `json:"seq"`
	Spend
	Held       money.USD `json:"held_usd"` // reserved for calls in flight
	HeldTokens int64     `json:"held_tokens,omitempty"`
	// Broken counts the latest calls that each broke, and were charged their worst case.
	Broken int `json:"broken,omitempty"`
	// Refused means that a call was turned away because too little of the allowance was left.
	Refused     bool `json:"refused,omitempty"`
	OutOfTokens bool `json:"out_of_tokens,omitempty"` // it was tokens, not money, that ran short

	Calls Calls `json:"calls,omitzero"`
	Draw
}

// Draw is how an attempt fared with the budget that it shares with the other trials of a benchmark.
type Draw struct {
	Peak money.USD `json:"peak_usd,omitempty"` // the most that it needed at once, spent and held
	// Starved means that the shared budget stopped it where its own would not have.
	Starved bool `json:"starved,omitempty"`
}

// Abandoned is the tally once nobody will learn what the calls in flight cost.
func (t Tally) Abandoned() Tally {
	t.Cost, t.UpperBound, t.Held = t.Cost+t.Held, t.UpperBound || t.Held > 0, 0
	t.Unreported, t.HeldTokens = t.Unreported+t.HeldTokens, 0
	return t
}

// Later picks the more recent of two tallies.
func (t Tally) Later(u Tally) Tally {
	if u.Seq > t.Seq {
		return u
	}
	return t
}

const folder = "runs"

// StatusRecord names a run's Status in the store.
func StatusRecord(id string) string { return folder + "/" + id + "/status.json" }

// ProgressRecord names an attempt's Progress in the store.
func ProgressRecord(id string, n int) string {
	return fmt.Sprintf("%s/%s/%d/progress.json", folder, id, n)
}

// CheckpointRecord names the saved steps of an attempt in the store.
func CheckpointRecord(id string, n int) string {
	return fmt.Sprintf("%s/%s/%d/checkpoint.json", folder, id, n)
}

// ConversationRecord names, in the store, the files from which an attempt's agent can go on talking.
func ConversationRecord(id string, n int) string {
	return fmt.Sprintf("%s/%s/%d/conversation.json", folder, id, n)
}

// TrajectoryRecord names an attempt's transcript, as ATIF, in the store.
func TrajectoryRecord(id string, n int) string {
	return fmt.Sprintf("%s/%s/%d/trajectory.json", folder, id, n)
}

// Pruned marks a run, with its parts, that has only its result left.
type Pruned struct {
	Version int       `json:"version"`
	At      time.Time `json:"at"`
}

// PrunedRecord names that mark in the store.
func PrunedRecord(id string) string { return folder + "/" + id + "/pruned.json" }

// DeliveryRecord names the mark that a run's branch has been made, on whichever machine.
func DeliveryRecord(id string) string { return folder + "/" + id + "/delivery.json" }

// PublicationRecord names what has been pushed, proposed and said of a run.
func PublicationRecord(id string) string { return folder + "/" + id + "/publication.json" }

var recordName = regexp.MustCompile(`^` + folder + `/([^/]+)/(status\.json$|pruned\.json$|delivery\.json$|publication\.json$|trials/|entries/)?`)

// RecordOf gives the run that a record is of, if any, and whether it is a part of that run's result.
func RecordOf(name string) (id string, result bool) {
	if m := recordName.FindStringSubmatch(name); m != nil {
		return m[1], m[2] != ""
	}
	return "", false
}

// List gives the ids of the runs in a store.
func List(ctx context.Context, s *store.Store) ([]string, error) { return s.Folders(ctx, folder) }

// Load reads a run's status as its workflow last recorded it.
func Load(ctx context.Context, s *store.Store, id string) (*Status, error) {
	var status Status
	if err := s.Load(ctx, StatusRecord(id), &status); err != nil {
		return nil, err
	}
	if status.Version > Version {
		return nil, fault.Permanent("run %s was stored by a later proofloop (format %d): upgrade to open it", id, status.Version)
	}
	return &status, nil
}

// Save keeps a status, unless a later one has been kept. at places it in its workflow's execution. One that is
// kept before the workflow has started has no place, and one that is kept after it has closed is at Closed.
func (s *Status) Save(ctx context.Context, to *store.Store, at ...int) error {
	if err := to.Advance(ctx, StatusRecord(s.ID), append(store.Fence{s.Leg}, at...), s); !errors.Is(err, store.ErrFenced) {
		return err
	}
	return nil
}

// Closed is later than any place in an execution.
const Closed = math.MaxInt32

// LoadProgress reads an attempt's progress. One that has not begun has none.
func LoadProgress(ctx context.Context, s *store.Store, id string, n int) (progress Progress, err error) {
	err = s.LoadIfSaved(ctx, ProgressRecord(id, n), &progress)
	return progress, err
}
