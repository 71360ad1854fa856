package score

import (
	"slices"

	"github.com/proofloop/proofloop/internal/stats"
	"github.com/proofloop/proofloop/internal/trial"
)

// Spent adds up what trials cost, whatever became of them.
func Spent(lists ...[]trial.Trial) (s Spend) {
	for _, trials := range lists {
		for i := range trials {
			s.add(&trials[i])
		}
	}
	return s.closed()
}

func (s *Spend) add(t *trial.Trial) {
	if t.Cost == nil {
		s.Unknown++
		return
	}
	s.Known, s.UpperBound = s.Known+*t.Cost, s.UpperBound || t.UpperBound
}

func (s Spend) closed() Spend {
	if s.Unknown == 0 {
		s.Total = new(s.Known)
	}
	return s
}

func spend(tasks []*task) (s Spend, perSolved *stats.Estimate) {
	var clusters []stats.Cluster
	for _, t := range tasks {
		before := s.Known
		for _, one := range slices.Concat(t.scored, t.infra, t.discarded) {
			s.add(one)
		}
		clusters = append(clusters, stats.Cluster{Sum: (s.Known - before).Dollars(), Of: float64(t.passed)})
	}
	if s.Unknown == 0 {
		perSolved = stats.Ratio(clusters)
	}
	return s.closed(), perSolved
}
