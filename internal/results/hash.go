package results

import (
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
)

// hashes needs the facts sorted.
func (f Facts) hashes() Hashes {
	tasks := [][2]string{}
	for _, t := range f.Tasks {
		tasks = append(tasks, [2]string{t.Name, t.Hash})
	}
	prompts, setups := []string{}, []any{}
	for _, arm := range f.Arms {
		prompts = append(prompts, arm.Prompt)
		setups = append(setups, []any{arm.Name, arm.Agent, arm.Model, arm.Setup})
	}
	var trials, discarded []string
	for _, t := range f.Trials {
		trials = append(trials, hash(t))
	}
	for _, t := range f.Discarded {
		discarded = append(discarded, hash(t))
	}
	return Hashes{
		CorpusHash: hash([]any{tasks, table(f.Conditions)}),
		PricesHash: hash(table(f.Prices)),
		PromptHash: hash(prompts),
		SetupHash:  hash(setups),
		TrialsHash: hash([][]string{list(trials), list(discarded)}),
	}
}

// hash is of a value's meaning in JSON, whatever its spaces, escapes and order of keys.
func hash(value any) string {
	data, _ := json.Marshal(plain(value))
	sum := sha256.Sum256(data)
	return hex.EncodeToString(sum[:])
}

// plain is value as maps, slices and scalars. What JSON cannot hold is nil here, and an error in Write.
func plain(value any) (generic any) {
	if data, err := json.Marshal(value); err == nil {
		_ = json.Unmarshal(data, &generic)
	}
	return generic
}

// EditNote has a warning if the trials are not those that the file at path was written with.
func (f *File) EditNote(path string) []string {
	if f.TrialsHash == "" || f.TrialsHash == f.hashes().TrialsHash {
		return nil
	}
	return []string{"the trials of " + path + " have been edited since it was written"}
}
