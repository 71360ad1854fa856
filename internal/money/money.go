// Package money counts dollars in whole billionths, so that sums are exact and a cap is never
// passed by a rounding error.
package money

import (
	"fmt"
	"math"
	"strconv"
)

// USD is an amount in billionths of a dollar. In JSON it is a number of dollars.
type USD int64

const (
	// Dollar is one dollar.
	Dollar USD = 1e9
	// Max is the largest amount that a user may write.
	Max = 1_000_000 * Dollar
)

// Parse reads a number of dollars between zero and Max.
func Parse(s string) (USD, error) {
	dollars, err := strconv.ParseFloat(s, 64)
	if err != nil || !(dollars >= 0 && dollars <= Max.Dollars()) {
		return 0, fmt.Errorf("must be a number of dollars from 0 to %.0f, such as 2.50, not %q", Max.Dollars(), s)
	}
	return FromDollars(dollars), nil
}

// FromDollars converts an amount that is known to be in range.
func FromDollars(dollars float64) USD { return USD(math.Round(dollars * float64(Dollar))) }

// Dollars is for showing, never for adding.
func (u USD) Dollars() float64 { return float64(u) / float64(Dollar) }

// String shows cents, and more where cents would make something look like nothing.
func (u USD) String() string {
	const cent = Dollar / 100
	switch {
	case u > 0 && u < cent/100:
		return "<$0.0001"
	case u < 10*cent && u%cent != 0:
		return fmt.Sprintf("$%.4f", u.Dollars())
	default:
		return fmt.Sprintf("$%.2f", u.Dollars())
	}
}

// MarshalJSON writes dollars.
func (u USD) MarshalJSON() ([]byte, error) {
	return strconv.AppendFloat(nil, u.Dollars(), 'f', -1, 64), nil
}

// UnmarshalJSON reads dollars.
func (u *USD) UnmarshalJSON(data []byte) error {
	dollars, err := strconv.ParseFloat(string(data), 64)
	*u = FromDollars(dollars)
	return err
}
