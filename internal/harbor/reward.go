package harbor

import (
	"bytes"
	"encoding/json"
	"maps"
	"math/big"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/proofloop/proofloop/internal/tree"
	"github.com/proofloop/proofloop/internal/trial"
)

const (
	mainReward = "reward"

	// Rewards go into a workflow's history, and code that an agent wrote may have written them.
	maxRewardBytes = 64 << 10
)

// ReadRewards reads what a verifier left in /logs/verifier. A reward.json that cannot be read is never
// made up for by a reward.txt, which might say something else.
func ReadRewards(verifierDir tree.Files) (map[string]float64, trial.Mishap) {
	file, parse := verifierDir.Find("reward.json"), jsonRewards
	if slices.ContainsFunc(verifierDir, func(f tree.File) bool { return strings.HasPrefix(f.Path, "reward.json/") }) {
		return nil, trial.BadReward
	}
	if file.Mode == tree.Removed {
		file, parse = verifierDir.Find("reward.txt"), textReward
	}
	if file.Mode == tree.Removed || file.Mode == tree.Link {
		return nil, trial.NoReward
	}
	if len(file.Content) <= maxRewardBytes && utf8.Valid(file.Content) {
		if rewards := parse(file.Content); rewards != nil {
			return rewards, ""
		}
	}
	return nil, trial.BadReward
}

func textReward(content []byte) map[string]float64 {
	if reward, ok := pythonFloat(string(content)); ok {
		return map[string]float64{mainReward: reward}
	}
	return nil
}

func jsonRewards(content []byte) map[string]float64 {
	var values map[string]json.RawMessage
	if json.Unmarshal(content, &values) != nil || values == nil {
		return nil
	}
	rewards := map[string]float64{}
	for key, value := range values {
		reward, ok := pythonFloat(string(value))
		if bytes.Equal(value, []byte("true")) { // to Python, a number
			reward = 1
		} else if !ok && !bytes.Equal(value, []byte("false")) {
			return nil
		}
		rewards[key] = reward
	}
	return rewards
}

var decimal = regexp.MustCompile(strings.ReplaceAll(`^[+-]?(D(\.(D)?)?|\.D)([eE][+-]?D)?$`, "D", `\d+(_\d+)*`))

// pythonFloat reads the finite numbers that Python's float does, in ASCII digits. Go alone would take hex too.
func pythonFloat(s string) (float64, bool) {
	s = strings.TrimSpace(s)
	number, err := strconv.ParseFloat(strings.ReplaceAll(s, "_", ""), 64)
	if err != nil || !decimal.MatchString(s) {
		return 0, false
	}
	return number, true
}

// Clears reports whether the next step may run. A reward that is missing is below any minimum.
func (s Step) Clears(rewards map[string]float64) bool {
	for key, least := range s.MinReward {
		if reward, ok := rewards[key]; !ok || reward < least {
			return false
		}
	}
	return true
}

// Rewards are a trial's, from those of each step that ran, with nil for a step that gave none. As in
// Harbor, such a step is not in the mean, and neither is one that never ran.
func (t *Task) Rewards(steps []map[string]float64) map[string]float64 {
	if t.Final && len(steps) > 0 {
		return maps.Clone(steps[len(steps)-1])
	}
	return Means(steps)
}

// Means gives the mean of each key over the rewards that are not nil. A key that one of them lacks is 0 there.
func Means(all []map[string]float64) map[string]float64 {
	values, graded := map[string][]float64{}, 0
	for _, rewards := range all {
		if rewards != nil {
			graded++
		}
		for key, reward := range rewards {
			values[key] = append(values[key], reward)
		}
	}
	if len(values) == 0 {
		return nil
	}
	means := map[string]float64{}
	for key, rewards := range values {
		means[key] = mean(rewards, graded)
	}
	return means
}

// Reward is the one number for some rewards: the key "reward", or else the mean of them all.
func Reward(rewards map[string]float64) (float64, bool) {
	if reward, ok := rewards[mainReward]; ok || len(rewards) == 0 {
		return reward, ok
	}
	return mean(slices.Collect(maps.Values(rewards)), len(rewards)), true
}

// Passes reports whether the key "reward" is at least 1, or without that key, whether all are.
func Passes(rewards map[string]float64) bool {
	if reward, ok := rewards[mainReward]; ok {
		return reward >= 1
	}
	return len(rewards) > 0 && slices.Min(slices.Collect(maps.Values(rewards))) >= 1
}

// mean adds exactly, so that order does not matter and huge rewards give no infinity, which JSON cannot hold.
func mean(values []float64, n int) float64 {
	sum := new(big.Float).SetPrec(2200) // from the least float64 to the greatest, and room to carry
	for _, value := range values {
		sum.Add(sum, big.NewFloat(value))
	}
	result, _ := sum.Quo(sum.SetPrec(53), big.NewFloat(float64(n))).Float64()
	return result
}
