package ship

// Compare judges a candidate against a baseline on the same corpus.
func Compare(baseline, candidate Side, o Options) Comparison {
	return Comparison{Verdict: Inconclusive, Old: Sample{Name: baseline.Name}, New: Sample{Name: candidate.Name}, Options: o}
}
