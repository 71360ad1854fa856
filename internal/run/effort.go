package run

// estimatorSeat is past any reviewer's.
const estimatorSeat = 999

// Hours is how long a person would have taken: the likeliest figure, and the range around it.
type Hours struct {
	Likely float64 `json:"hours"`
	Low    float64 `json:"low"`
	High   float64 `json:"high"`
}

// Estimation is what a run's estimator said of its accepted tree, and what that cost.
type Estimation struct {
	Model  string `json:"model"`
	Hours  *Hours `json:"estimate"`         // nil: there is no reply that could be read
	Unread string `json:"unread,omitempty"` // and then why
	// Inputs is the hash of all that the model was told, and Revision that of the method that worded it.
	Inputs   string `json:"inputs_hash,omitempty"`
	Revision int    `json:"revision,omitempty"`
	Spend
	Duration Seconds `json:"duration_s"`
}

// EstimatorStep is the estimator's place among a run's agents. It has one for each attempt, since a run
// that is terminated while it asks, and then reopened, may end on another tree.
func (s *Status) EstimatorStep(attempt int) Step {
	return Step{N: Seat(attempt, estimatorSeat), Model: s.Estimator, Estimates: true}
}

// Accepts reports whether a run that ends so has a tree that no gate refused.
func (e Ending) Accepts() bool { return e.Outcome.V == Verified || e.Outcome.V == NeedsReview }
