// Package purse shares one budget among runs that others start. A run holds all that it could spend from before it
// begins until it has ended, so the total is a bound however many ask, and however many at once.
package purse

import (
	"time"

	"github.com/proofloop/proofloop/internal/fault"
	"github.com/proofloop/proofloop/internal/money"
	"github.com/proofloop/proofloop/internal/text"
)

// Window is how long a run counts for after its end.
const Window = 24 * time.Hour

// Terms are the operator's.
type Terms struct {
	Budget money.USD // for the runs under way, and those that ended within Window
	Runs   int       // under way at once
}

// Charge is what one run counts for: its budget while it is under way, and then its cost.
type Charge struct {
	Amount money.USD
	Ended  time.Time // zero: it is under way
}

// Lapsed reports whether the run no longer counts.
func (c Charge) Lapsed(now time.Time) bool { return !c.Ended.IsZero() && now.Sub(c.Ended) >= Window }

// Standing is how a budget is taken up.
type Standing struct {
	Budget   money.USD `json:"budget_usd"`
	Spent    money.USD `json:"spent_usd"`
	Held     money.USD `json:"held_usd"`
	Left     money.USD `json:"left_usd"`
	UnderWay int       `json:"runs_under_way"`
}

// Stand adds up some charges.
func (t Terms) Stand(charges []Charge, now time.Time) Standing {
	s := Standing{Budget: t.Budget}
	for _, c := range charges {
		if c.Ended.IsZero() {
			s.Held, s.UnderWay = s.Held+c.Amount, s.UnderWay+1
		} else if !c.Lapsed(now) {
			s.Spent += c.Amount
		}
	}
	s.Left = max(0, t.Budget-s.Spent-s.Held)
	return s
}

// Wish is what a new run would have.
type Wish struct {
	Priced bool       // it can cost money
	Cap    money.USD  // its contract's budget
	Asked  *money.USD // nil: as much of Cap as is left
}

// Grant gives a new run its budget. An amount that was asked for is given whole or refused, and a run that can
// cost nothing gets nothing.
func (t Terms) Grant(s Standing, w Wish) (money.USD, error) {
	switch {
	case s.UnderWay >= t.Runs:
		return 0, fault.BadInput("the operator allows %s at once, and that many are under way: wait for one to end, or cancel one", text.Count(t.Runs, "run"))
	case !w.Priced:
		return 0, nil
	case s.Left == 0, w.Asked != nil && *w.Asked > s.Left:
		return 0, fault.BadInput("the operator's budget of %s a day has %s left: %s is spent, and runs under way hold %s", s.Budget, s.Left, s.Spent, s.Held)
	case w.Asked == nil:
		return min(w.Cap, s.Left), nil
	case *w.Asked > w.Cap:
		return 0, fault.BadInput("the contract allows a run at most %s, and a caller can only lower that", w.Cap)
	case *w.Asked <= 0:
		return 0, fault.BadInput("this run calls a model that has a price, so its budget must be above 0")
	}
	return *w.Asked, nil
}
