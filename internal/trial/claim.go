package trial

import "encoding/json"

// Claim is a word of the loop's, or empty where it said nothing.
type Claim string

// The claims that a task is done.
const (
	Verified Claim = "verified" // a repair's
	Ready    Claim = "ready"    // a lone agent's
)

// Done reports whether the loop said that it had done the task.
func (c Claim) Done() bool { return c == Verified || c == Ready }

// FalseCompletion reports whether the grader failed what the loop had called done.
func (t Trial) FalseCompletion() bool { return t.Claimed.Done() && t.Status == Fail }

// MarshalJSON writes null for no claim.
func (c Claim) MarshalJSON() ([]byte, error) {
	if c == "" {
		return []byte("null"), nil
	}
	return json.Marshal(string(c))
}

// UnmarshalJSON also reads true and false, which is all that another harness may know.
func (c *Claim) UnmarshalJSON(data []byte) error {
	var done bool
	if json.Unmarshal(data, &done) != nil {
		return json.Unmarshal(data, (*string)(c))
	}
	if *c = ""; done {
		*c = Ready
	}
	return nil
}
