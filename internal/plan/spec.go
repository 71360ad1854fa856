package plan

// Spec is the contract's, as the base had it.
type Spec struct {
	Name string `json:"name"` // as the contract gives it
	Text string `json:"text"`
}

func (b *builder) spec() (*Spec, error) { return nil, nil }
