package results

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"math"
	"os"
	"reflect"
	"regexp"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/proofloop/proofloop/internal/fault"
	"github.com/proofloop/proofloop/internal/money"
	"github.com/proofloop/proofloop/internal/text"
	"github.com/proofloop/proofloop/internal/trial"
)

// The limits of a file are above all that a benchmark can write.
const (
	maxBytes  = 1 << 30
	maxTrials = 1_000_000
	maxSpend  = 1000 * money.Max
)

// Read reads a results file, which need have no more than a version and trials. Its hashes are as
// written, and its figures are worked out again, so they cannot contradict its trials.
func Read(path string) (*File, error) {
	f, _, err := read(path)
	if err == nil {
		f.Figures = f.figures()
	}
	return f, err
}

// read leaves the figures empty, and also gives the file's JSON.
func read(path string) (*File, []byte, error) {
	data, err := contents(path)
	if err != nil {
		return nil, nil, fault.BadInput("read the results: %w", err)
	}
	f, err := parse(data)
	if err != nil {
		return nil, nil, fault.BadInput("%s: %w", path, err)
	}
	return f, data, nil
}

func contents(path string) ([]byte, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	tooLarge := fmt.Errorf("%s is larger than %d GiB", path, maxBytes>>30)
	if info, err := file.Stat(); err == nil && info.Size() > maxBytes {
		return nil, tooLarge
	}
	data, err := io.ReadAll(io.LimitReader(transform.NewReader(file, unicode.BOMOverride(transform.Nop)), maxBytes+1))
	if len(data) > maxBytes {
		return nil, tooLarge
	}
	return data, err
}

func parse(data []byte) (*File, error) {
	var written struct {
		Version *float64 `json:"version"`
		Hashes
		Facts
		PerTask   float64           `json:"trials_per_task"` // some programs write 3.0
		Trials    []json.RawMessage `json:"trials"`
		Discarded []json.RawMessage `json:"discarded"`
	}
	err := json.Unmarshal(data, &written)
	switch syntax, broken := errors.AsType[*json.SyntaxError](err); {
	case broken:
		return nil, fmt.Errorf("line %d is not JSON: %w", 1+bytes.Count(data[:syntax.Offset], []byte("\n")), err)
	case written.Version != nil && *written.Version > Version:
		return nil, fmt.Errorf("this proofloop reads results of version %d, not %v", Version, *written.Version)
	case err != nil:
		return nil, reworded(err)
	case written.Version == nil || *written.Version != Version || written.Trials == nil:
		return nil, fmt.Errorf(`a results file needs "version": %d and a list of "trials"`, Version)
	case written.PerTask != math.Trunc(written.PerTask) || written.PerTask < 0 || written.PerTask > maxTrials:
		return nil, fmt.Errorf("trials_per_task must be a whole number from 0 to %d, not %v", maxTrials, written.PerTask)
	}
	f := &File{Version: Version, Hashes: written.Hashes, Facts: written.Facts}
	f.PerTask = int(written.PerTask)
	arm := "default"
	if len(f.Arms) == 1 {
		arm = f.Arms[0].Name
	}
	var discardedErr error
	f.Trials, err = parseTrials("trials", written.Trials, arm, trial.Pass, trial.Fail, trial.Infra)
	f.Discarded, discardedErr = parseTrials("discarded", written.Discarded, arm, trial.Pass, trial.Fail, trial.Infra, trial.Cut)
	if err := cmp.Or(err, discardedErr, f.validate()); err != nil {
		return nil, err
	}
	f.Facts = f.sorted()
	return f, nil
}

func (f Facts) validate() error {
	arms, tasks := map[string]bool{}, map[string]bool{}
	for _, arm := range f.Arms {
		if arms[arm.Name] {
			return fmt.Errorf("arms has %q twice", text.Line(arm.Name, 100))
		}
		arms[arm.Name] = true
	}
	for _, task := range f.Tasks {
		if tasks[task.Name] {
			return fmt.Errorf("tasks has %q twice", text.Line(task.Name, 100))
		}
		tasks[task.Name] = true
	}
	first := make(map[trial.Slot]int, len(f.Trials))
	for i, t := range f.Trials {
		if j, twice := first[t.Slot]; twice {
			return fmt.Errorf("trials[%d] and trials[%d] are both trial %d of %q in the arm %q: a trial counts once",
				j, i, t.Trial, text.Line(t.Task, 100), text.Line(t.Arm, 100))
		}
		first[t.Slot], tasks[t.Task] = i, true
	}
	if float64(max(f.PerTask, 1))*float64(len(tasks))*float64(len(f.ArmNames())) > maxTrials {
		return fmt.Errorf("its arms, its tasks and trials_per_task come to more than %d trials", maxTrials)
	}
	return nil
}

// embedded matches the names of Go structs, which encoding/json puts in the path of a key.
var embedded = regexp.MustCompile(`\b[A-Z]\w*\.`)

// reworded says what the JSON should have had, in place of a Go type.
func reworded(err error) error {
	wrong, ok := errors.AsType[*json.UnmarshalTypeError](err)
	if !ok {
		return err
	}
	want := map[reflect.Kind]string{
		reflect.String: "text", reflect.Bool: "true or false", reflect.Int: "a whole number", reflect.Int64: "a whole number",
		reflect.Slice: "a list", reflect.Map: "an object", reflect.Struct: "an object",
	}[wrong.Type.Kind()]
	return fmt.Errorf("%s must be %s, not this %s", cmp.Or(embedded.ReplaceAllString(wrong.Field, ""), "it"), cmp.Or(want, "a number"), text.Line(wrong.Value, 40))
}
