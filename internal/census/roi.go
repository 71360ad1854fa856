package census

import (
	"cmp"
	"time"

	"github.com/proofloop/proofloop/internal/effort"
	"github.com/proofloop/proofloop/internal/money"
	"github.com/proofloop/proofloop/internal/receipt"
	"github.com/proofloop/proofloop/internal/run"
)

const caveat = "Only the sum means much: one run's estimate can be off several times over. " +
	"The hours are what a person might have taken to make the changes, not time that was saved, and reviewing them is not deducted."

// ROI is what `proofloop stats --roi --json` prints.
type ROI struct {
	Version int        `json:"version"`
	Months  []*Sum     `json:"months"`
	Total   *Sum       `json:"total"`
	Rate    *money.USD `json:"rate_usd,omitempty"` // for an hour
	Trials  int        `json:"trials_left_out"`
	// Other is the spend that is in no sum: of benchmarks, of optimisations, and of runs that have no receipt.
	Other      money.USD `json:"other_cost_usd"`
	Unreadable []string  `json:"unreadable"` // runs
	Caveat     string    `json:"caveat"`
}

// Sum is the hours and the spend of some runs. Each is Counted, Repeated or Unestimated, and all have their spend here.
type Sum struct {
	Month       string `json:"month,omitempty"` // in UTC, in which they began
	Runs        int    `json:"runs"`
	Counted     int    `json:"counted"`
	Repeated    int    `json:"repeated"` // their work is counted under another run
	Unestimated int    `json:"unestimated"`

	Hours *float64 `json:"hours"`
	Low   *float64 `json:"low"`
	High  *float64 `json:"high"`
	// Judged is the part of Hours that is of changes which `verify` was given, and no repair made.
	Judged *float64     `json:"verify_hours"`
	Label  effort.Label `json:"label"` // calibrated only if every estimate in it is

	Cost       money.USD `json:"cost_usd"`
	UpperBound bool      `json:"cost_is_upper_bound"`
	// Value is Hours at the rate, in dollars. It is no money.USD, which is too small for it.
	Value *float64 `json:"value_usd,omitempty"`
}

// Return sums the runs begun since a time. It needs the earlier receipts too, to know what has been counted before.
func Return(receipts []*receipt.Receipt, since time.Time, rate *money.USD) ROI {
	roi := ROI{Version: run.Version, Total: &Sum{Label: effort.Uncalibrated}, Rate: rate, Unreadable: []string{}, Caveat: caveat}
	months, works := map[string]*Sum{}, Works(receipts)
	for _, r := range receipts {
		if r.StartedAt.Before(since) {
			continue
		} else if r.Of != "" { // an exercise, whose change nobody wanted
			roi.Trials++
			continue
		}
		month := r.StartedAt.UTC().Format("2006-01")
		months[month] = cmp.Or(months[month], &Sum{Month: month, Label: effort.Uncalibrated})
		months[month].add(r, works[r] == r, rate)
		roi.Total.add(r, works[r] == r, rate)
	}
	roi.Months = sorted(months, func(a, b *Sum) int { return cmp.Compare(a.Month, b.Month) })
	return roi
}

func (s *Sum) add(r *receipt.Receipt, counts bool, rate *money.USD) {
	s.Runs, s.Cost, s.UpperBound = s.Runs+1, s.Cost+r.Cost, s.UpperBound || r.UpperBound
	e := r.Effort
	if !counts {
		s.Repeated, s.Unestimated = s.Repeated+count(e.Known()), s.Unestimated+count(!e.Known())
		return
	}
	if s.Counted++; s.Counted == 1 || e.Label != effort.Calibrated {
		s.Label = e.Label
	}
	s.Hours, s.Low, s.High = plus(s.Hours, *e.Hours), plus(s.Low, *e.Low), plus(s.High, *e.High)
	if s.Judged = plus(s.Judged, *e.Hours*float64(count(r.Review != nil))); rate != nil {
		s.Value = new(effort.Round(*s.Hours * rate.Dollars()))
	}
}

func plus(sum *float64, hours float64) *float64 {
	return new(effort.Round(*cmp.Or(sum, new(0.0)) + hours))
}
