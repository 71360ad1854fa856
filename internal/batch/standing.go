package batch

import (
	"slices"

	"github.com/proofloop/proofloop/internal/money"
	"github.com/proofloop/proofloop/internal/run"
	"github.com/proofloop/proofloop/internal/trial"
)

const (
	// The rate of infrastructure faults is that of the last window trials, so that a long healthy
	// start does not excuse an engine that has since died.
	window = 20
	// leastFaults keeps one broken task from stopping a run that has only just begun.
	leastFaults = 5
)

// Unfinished reports whether a benchmark has a ticket left, and no reason to stop.
func Unfinished(s *run.Status) bool {
	return s.Standing.Page != "" && !s.Standing.Starved && s.Standing.Fault == ""
}

// Open reports whether it may start that ticket's trial now.
func Open(s *run.Status) bool {
	return Unfinished(s) && len(s.Standing.InFlight) < s.Batch.Concurrency && s.Pause == nil
}

// State is that of a benchmark that has not ended.
func State(s *run.Status) run.State {
	if s.PausesNow() || s.Pause != nil && len(s.Standing.InFlight) == 0 {
		return run.Paused
	}
	return run.Running
}

// Admit puts a trial in flight with a lease: a part of the budget that no other trial can spend. It
// waits for the lease that its arm's trials have needed, since four that starve together would lose
// what one could have finished. With nothing to wait for, it takes what is left.
func Admit(s *run.Status, t Ticket) (lease money.USD, admitted bool) {
	at := s.Standing
	if t.priced() {
		lease = t.Run.Limits.Budget
		if peak, known := at.Peaks[t.Arm]; known {
			lease = min(lease, withHeadroom(peak))
		}
	}
	if left := unleased(s); lease > left {
		if slices.ContainsFunc(at.InFlight, func(f run.Flight) bool { return f.Lease > 0 }) {
			return 0, false
		}
		if lease = left; left == 0 {
			at.Starved = true
			return 0, false
		}
	}
	at.InFlight = append(at.InFlight, run.Flight{ID: t.Run.ID, Slot: t.Slot, Lease: lease})
	return lease, true
}

// Extend raises a trial's lease as far towards its need as the budget allows, and gives the lease.
func Extend(s *run.Status, r run.LeaseRequest) money.USD {
	i := slices.IndexFunc(s.Standing.InFlight, func(f run.Flight) bool { return f.ID == r.ID })
	if i < 0 {
		return 0
	}
	flight := &s.Standing.InFlight[i]
	if r.Fanout > 0 {
		return share(s, flight, r)
	}
	if most := flight.Lease + unleased(s); r.Need > flight.Lease {
		// Headroom saves asking at every call, but must not take what another trial is about to need.
		flight.Lease = min(most, max(r.Need, min(withHeadroom(r.Need), flight.Lease+unleased(s)/money.USD(len(s.Standing.InFlight)))))
	}
	return flight.Lease
}

// share is Extend for one of several agents that draw on one lease. What it gives includes r.Spent.
func share(s *run.Status, flight *run.Flight, r run.LeaseRequest) money.USD {
	if r.Fanout < flight.Fanout { // from a worker that has been replaced
		return 0
	}
	var shares []run.Share // a new slice, which no Snapshot has
	var own, others money.USD
	for _, held := range flight.Shares {
		switch {
		case r.Fanout > flight.Fanout: // whose agents have all ended
		case held.Attempt == r.Attempt:
			own = held.Lease
		default:
			shares, others = append(shares, held), others+held.Lease
		}
	}
	lease := Extend(s, run.LeaseRequest{ID: r.ID, Need: r.Need + others})
	own = max(own, min(lease-others-r.Spent, (r.Need-r.Spent)*9/8)) // a little more saves asking at every call
	shares = append(shares, run.Share{Attempt: r.Attempt, Lease: own})
	flight.Shares, flight.Fanout = shares, r.Fanout
	return r.Spent + own
}

func withHeadroom(need money.USD) money.USD { return need + need/2 }

func unleased(s *run.Status) money.USD {
	left := s.Limits.Budget - s.Batch.Prior - s.Cost
	for _, flight := range s.Standing.InFlight {
		left -= flight.Lease
	}
	return max(0, left)
}

// Land counts a trial that is over, and frees what it did not spend.
func Land(s *run.Status, l Landing) {
	at := s.Standing
	at.InFlight = slices.DeleteFunc(at.InFlight, func(f run.Flight) bool { return f.ID == l.Trial.RunID })
	s.Spend, at.Starved = s.Plus(l.Spend), at.Starved || l.Starved
	*map[trial.Status]*int{trial.Pass: &at.Passed, trial.Fail: &at.Failed, trial.Infra: &at.Infra, trial.Cut: &at.Cut}[l.Trial.Status]++
	if l.Peak > at.Peaks[l.Trial.Arm] {
		if at.Peaks == nil {
			at.Peaks = map[string]money.USD{}
		}
		at.Peaks[l.Trial.Arm] = l.Peak
	}
	at.Recent = append(at.Recent[max(0, len(at.Recent)+1-window):], l.Trial.Status == trial.Infra)
	faults := len(slices.DeleteFunc(slices.Clone(at.Recent), func(infra bool) bool { return !infra }))
	if l.Trial.Status == trial.Infra && faults >= leastFaults && float64(faults) > s.Batch.MaxInfraRate*float64(len(at.Recent)) {
		at.Fault = l.Trial.Reason
	}
}

// Vanished is the landing of a trial whose workflow was closed from outside. It is charged all that
// it could have spent.
func Vanished(s *run.Status, id, why string) Landing {
	flight := s.Standing.InFlight[slices.IndexFunc(s.Standing.InFlight, func(f run.Flight) bool { return f.ID == id })]
	spend := run.Spend{Cost: flight.Lease, UpperBound: flight.Lease > 0}
	return Landing{Spend: spend, Trial: trial.Trial{
		Slot: flight.Slot, RunID: id, Status: trial.Infra, Reason: "its workflow was closed: " + why, Cost: &spend.Cost, UpperBound: spend.UpperBound,
	}}
}

// Ending is that of a benchmark with no trial in flight and none that may start.
func Ending(s *run.Status) run.Ending {
	switch at := s.Standing; {
	case at.Starved:
		return run.End(run.BudgetExhausted, run.OutOfMoney)
	case at.Page != "":
		return run.End(run.Failed, "too many trials met a fault of the infrastructure; the last: "+at.Fault)
	default:
		return run.End(run.Finished, "")
	}
}
