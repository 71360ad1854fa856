package run

import (
	"encoding/json"
	"math"
	"time"
)

// Nullable is text that JSON shows as null while it is unknown.
type Nullable[T ~string] struct{ V T }

// Known wraps a value.
func Known[T ~string](v T) Nullable[T] { return Nullable[T]{v} }

// MarshalJSON writes null for the empty string.
func (n Nullable[T]) MarshalJSON() ([]byte, error) {
	if n.V == "" {
		return []byte("null"), nil
	}
	return json.Marshal(n.V)
}

// UnmarshalJSON reads a string or null.
func (n *Nullable[T]) UnmarshalJSON(data []byte) error { return json.Unmarshal(data, &n.V) }

// Seconds is a duration that JSON shows as a number of seconds.
type Seconds struct{ time.Duration }

// MarshalJSON rounds up to the millisecond, so that a limit that was reached stays reached.
func (s Seconds) MarshalJSON() ([]byte, error) {
	return json.Marshal(float64((s.Duration + time.Millisecond - 1).Milliseconds()) / 1000)
}

// UnmarshalJSON reads a number of seconds.
func (s *Seconds) UnmarshalJSON(data []byte) error {
	var seconds float64
	err := json.Unmarshal(data, &seconds)
	s.Duration = time.Duration(math.Round(seconds*1000)) * time.Millisecond
	return err
}
