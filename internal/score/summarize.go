package score

import (
	"cmp"
	"maps"
	"math"
	"slices"

	"github.com/proofloop/proofloop/internal/stats"
	"github.com/proofloop/proofloop/internal/trial"
)

// task is the trials of one task.
type task struct {
	scored, infra, discarded []*trial.Trial
	passed                   int
	tags                     map[string]bool
}

// OfArm sums up one set-up's trials. The discarded ones add only to what was spent.
func OfArm(name string, trials, discarded []trial.Trial) Arm {
	arm := Arm{Name: name, ByTask: []Group{}, ByTag: []Group{}}
	byName, byTag := gather(trials, discarded), map[string][]*task{}
	var all []*task
	for _, name := range slices.Sorted(maps.Keys(byName)) {
		t := byName[name]
		all = append(all, t)
		arm.ByTask = append(arm.ByTask, Group{name, summarize([]*task{t})})
		for tag := range t.tags {
			byTag[tag] = append(byTag[tag], t)
		}
	}
	for _, tag := range slices.Sorted(maps.Keys(byTag)) {
		arm.ByTag = append(arm.ByTag, Group{tag, summarize(byTag[tag])})
	}
	arm.Overall = summarize(all)
	return arm
}

func gather(trials, discarded []trial.Trial) map[string]*task {
	tasks := map[string]*task{}
	taskOf := func(t *trial.Trial) *task {
		if tasks[t.Task] == nil {
			tasks[t.Task] = &task{tags: map[string]bool{}}
		}
		for _, tag := range t.Tags {
			if tag != "" {
				tasks[t.Task].tags[tag] = true
			}
		}
		return tasks[t.Task]
	}
	for i := range trials {
		t := &trials[i]
		switch own := taskOf(t); t.Status {
		case trial.Pass:
			own.scored, own.passed = append(own.scored, t), own.passed+1
		case trial.Fail:
			own.scored = append(own.scored, t)
		case trial.Infra:
			own.infra = append(own.infra, t)
		default:
			own.discarded = append(own.discarded, t)
		}
	}
	for i := range discarded {
		own := taskOf(&discarded[i])
		own.discarded = append(own.discarded, &discarded[i])
	}
	for _, t := range tasks { // a sum of floats depends on its order
		slices.SortFunc(t.scored, func(a, b *trial.Trial) int { return cmp.Compare(a.Trial, b.Trial) })
	}
	return tasks
}

func summarize(tasks []*task) Summary {
	s := Summary{
		PassRate:          rate(tasks, func(t *task) (int, int) { return t.passed, len(t.scored) }),
		PassRateWithInfra: rate(tasks, func(t *task) (int, int) { return t.passed, len(t.scored) + len(t.infra) }),
		FalseCompletions:  rate(tasks, (*task).falseCompletions),
		PassK:             passK(tasks),
		Cost:              spread(tasks, Dollars),
		Attempts:          spread(tasks, func(t *trial.Trial) *float64 { return Float(t.Attempts) }),
		Wall:              spread(tasks, func(t *trial.Trial) *float64 { return t.Wall }),
		Tokens:            spread(tasks, func(t *trial.Trial) *float64 { return Float(t.Tokens) }),
		Reward:            spread(tasks, reward),
		Mergeability:      spread(tasks, func(t *trial.Trial) *float64 { return t.Mergeability }),
	}
	s.Trials = s.PassRateWithInfra.Of
	s.Infra = s.Trials - s.PassRate.Of
	s.Spend, s.CostPerSolved = spend(tasks)
	for _, t := range tasks {
		s.Tasks += min(len(t.scored)+len(t.infra), 1)
		for _, one := range t.scored {
			if one.GradedIn == trial.AgentContainer {
				s.InAgentContainer++
			}
		}
	}
	if s.Reward != nil && s.Reward.N < s.PassRate.Of {
		s.Reward = nil // the failures' zeros would stand for passes too
	}
	if m := s.Mergeability; m != nil && m.Interval != nil {
		m.Interval.High = min(m.Interval.High, max(m.Max, 1))
	}
	return s
}

// reward is zero for a failure that was given none, or a crash would raise the mean.
func reward(t *trial.Trial) *float64 {
	if t.Reward == nil && t.Status == trial.Fail {
		return new(0.0)
	}
	return t.Reward
}

func (t *task) falseCompletions() (failed, claimed int) {
	for _, one := range t.scored {
		if one.Claimed.Done() {
			claimed++
		}
		if one.FalseCompletion() {
			failed++
		}
	}
	return failed, claimed
}

func rate(tasks []*task, count func(*task) (hits, of int)) (r Rate) {
	var clusters []stats.Cluster
	for _, t := range tasks {
		if hits, of := count(t); of > 0 {
			r.Count, r.Of = r.Count+hits, r.Of+of
			clusters = append(clusters, stats.Cluster{Sum: float64(hits), Of: float64(of)})
		}
	}
	if r.Of > 0 {
		share := stats.Share(clusters)
		r.Value, r.Interval = &share.Value, share.Interval
	}
	return r
}

func spread(tasks []*task, measure func(*trial.Trial) *float64) *stats.Spread {
	samples := make([][]float64, len(tasks))
	for i, t := range tasks {
		for _, one := range t.scored {
			if x := measure(one); x != nil {
				samples[i] = append(samples[i], *x)
			}
		}
	}
	return stats.Describe(samples)
}

// Float is a count that may be unknown, as a sample.
func Float[T int | int64](n *T) *float64 {
	if n == nil {
		return nil
	}
	return new(float64(*n))
}

// Dollars is a trial's cost as a sample.
func Dollars(t *trial.Trial) *float64 {
	if t.Cost == nil {
		return nil
	}
	return new(t.Cost.Dollars())
}

func passK(tasks []*task) []AtK {
	figures := []AtK{}
	for _, k := range []int{1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 20, 50, 100} {
		var some, all []stats.Cluster
		var last *task
		for _, t := range tasks {
			if n := len(t.scored); n >= k {
				some = append(some, stats.Cluster{Sum: 1 - stats.AllOf(k, n-t.passed, n), Of: 1})
				all, last = append(all, stats.Cluster{Sum: stats.AllOf(k, t.passed, n), Of: 1}), t
			}
		}
		if last == nil {
			break
		}
		at := AtK{k, len(all), stats.Share(some), stats.Share(all)}
		if at.Tasks == 1 {
			last.bound(&at)
		}
		figures = append(figures, at)
	}
	return figures
}

// bound gives a lone task's figures the intervals that follow from its pass rate's.
func (t *task) bound(at *AtK) {
	p, k := stats.Share([]stats.Cluster{{Sum: float64(t.passed), Of: float64(len(t.scored))}}).Interval, float64(at.K)
	at.Any.Interval = &stats.Interval{Low: min(1-math.Pow(1-p.Low, k), at.Any.Value), High: max(1-math.Pow(1-p.High, k), at.Any.Value)}
	at.All.Interval = &stats.Interval{Low: min(math.Pow(p.Low, k), at.All.Value), High: max(math.Pow(p.High, k), at.All.Value)}
}
