// Package stats is the arithmetic of benchmarks, free of I/O and of the product's records. Trials
// of one task are never taken for independent of each other, and what the data cannot tell is nil.
package stats

// Interval holds the true value with a stated confidence: 95% unless its owner says otherwise.
type Interval struct {
	Low  float64 `json:"low"`
	High float64 `json:"high"`
}

// Estimate is a measured value.
type Estimate struct {
	Value    float64   `json:"value"`
	Interval *Interval `json:"interval"` // nil: too few samples to bound it
}

// Spread describes the samples of one quantity.
type Spread struct {
	N        int       `json:"n"`
	Mean     float64   `json:"mean"`
	Interval *Interval `json:"interval"` // of the mean; nil for one sample
	SD       *float64  `json:"sd"`       // nil for one sample
	Min      float64   `json:"min"`
	Median   float64   `json:"median"`
	Max      float64   `json:"max"`
}
