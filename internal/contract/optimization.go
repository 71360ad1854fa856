package contract

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"os"
	"strconv"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// Defaults for what an optimisation leaves out, and its bounds.
const (
	DefaultRounds       = 10
	DefaultBaselineRuns = 3
	DefaultZ            = 1.96
	DefaultPolicy       = "paired"

	// MaxPromptBytes bounds a prompt under test, and a program.
	MaxPromptBytes = 256 << 10
	// maxRepeats bounds baseline_runs and trials, since a decision's arithmetic grows with their square.
	maxRepeats = 20
)

// Optimization is an optimisation's file as written. It has one arm.
type Optimization struct {
	Benchmark
	HeldIn  []string `yaml:"held_in"`
	HeldOut []string `yaml:"held_out"`
	Prompt  string   `yaml:"prompt"`
	Program string   `yaml:"program"`

	Proposer        Rung     `yaml:"proposer"`
	ProposerImage   string   `yaml:"proposer_image"`
	ProposerTimeout Duration `yaml:"proposer_timeout"`

	Rounds          Count    `yaml:"rounds"`
	BaselineRuns    Repeats  `yaml:"baseline_runs"`
	Z               Z        `yaml:"z"`
	Policy          string   `yaml:"policy"`
	MinStable       Trials   `yaml:"min_stable_tasks"`
	MaxTaskDuration Duration `yaml:"max_task_duration"`
}

// Repeats is a number of sweeps.
type Repeats int

func (r *Repeats) set(text string) error { return setCount(r, text, maxRepeats) }

// Z is how many standard errors count as more than noise.
type Z float64

func (z *Z) set(text string) error {
	f, err := strconv.ParseFloat(text, 64)
	if *z = Z(f); err != nil || !(f > 0 && f <= 5) {
		return fmt.Errorf("must be a number above 0 and at most 5, such as 1.96, not %q", text)
	}
	return nil
}

// ReadOptimization reads and validates an optimisation's file.
func ReadOptimization(path string) (*Optimization, error) {
	o := &Optimization{Benchmark: Benchmark{Document: Document{Path: path, kind: "optimisation"}}}
	if err := o.read(path, o); err != nil {
		return nil, err
	}
	for _, other := range [][2]string{
		{"tasks", "list them under held_in and held_out"}, {"arms", "it has one set-up, whose prompt changes"}, {"system_prompt", "name its file under prompt"},
		{"memory", "each trial must be a sample of its prompt alone"},
	} {
		if o.States(other[0]) {
			return nil, o.Errorf(other[0], "an optimisation has no %s: %s", other[0], other[1])
		}
	}
	o.Policy = cmp.Or(strings.ToLower(o.Policy), DefaultPolicy)
	return o, cmp.Or(o.validateVersion(o.Version), o.validateFolders("held_in", o.HeldIn), o.validateFolders("held_out", o.HeldOut),
		o.validateTerms(), o.validateSettings(), o.ProposerContract().validateRung("proposer", &o.Proposer))
}

func (o *Optimization) validateTerms() error {
	switch {
	case o.Prompt == "":
		return o.Errorf("prompt", "%s names no prompt to improve: add prompt: prompt.md", o.Path)
	case o.Policy != "paired" && o.Policy != "band":
		return o.Errorf("policy", "policy must be paired or band, not %q", o.Policy)
	case o.Trials > maxRepeats:
		return o.Errorf("trials", "in an optimisation, trials is for each sweep, and must be from 1 to %d", maxRepeats)
	case bool(o.Proposer.ReadOnly) || o.Proposer.Attempts != 0 || o.Proposer.Context != "" || o.Proposer.Candidates != nil:
		return o.Errorf("proposer", "a proposer takes no read_only, attempts, context or candidates: it must write, and has three fresh tries")
	}
	return nil
}

// ProposerContract is a contract that has what the proposer shares with the set-up under test.
func (o *Optimization) ProposerContract() *Contract {
	return &Contract{Limits: Limits{Tokens: o.Limits.Tokens}, Providers: o.Providers, Prices: o.Prices, Document: o.Document}
}

// Prose reads the file of text that a key names. It also gives the file as it is on disk.
func (d *Document) Prose(key, name string) (prose string, saved []byte, err error) {
	switch info, err := os.Stat(d.HostPath(name)); {
	case err != nil:
		return "", nil, d.Errorf(key, "%s must name a file: %w", key, err)
	case !info.Mode().IsRegular():
		return "", nil, d.Errorf(key, "%s must name a file, and %s is none", key, name)
	case info.Size() > 2*MaxPromptBytes: // as UTF-16, it may be twice as long
		return "", nil, d.Errorf(key, "%s %w", name, errTooLong)
	}
	if saved, err = os.ReadFile(d.HostPath(name)); err != nil {
		return "", nil, d.Errorf(key, "%s must name a file: %w", key, err)
	}
	if prose, err = Prose(saved); err != nil {
		return "", nil, d.Errorf(key, "%s %w", name, err)
	}
	return prose, saved, nil
}

var errTooLong = fmt.Errorf("is larger than the limit of %d KiB", MaxPromptBytes>>10)

// Prose is a saved text with no byte-order mark and with plain line ends. Its error follows the file's name.
func Prose(saved []byte) (string, error) {
	text, _, _ := transform.Bytes(unicode.BOMOverride(transform.Nop), saved)
	switch text = bytes.ReplaceAll(text, []byte("\r\n"), []byte("\n")); {
	case len(text) > MaxPromptBytes:
		return "", errTooLong
	case !utf8.Valid(text) || bytes.ContainsRune(text, 0):
		return "", errors.New("is not UTF-8 text: save it as UTF-8")
	case len(bytes.TrimSpace(text)) == 0:
		return "", errors.New("is empty")
	}
	return string(text), nil
}

// SavedLike is the reverse of Prose: a text with the byte-order mark, encoding and line ends of a saved one.
func SavedLike(text string, saved []byte) []byte {
	old, _, _ := transform.Bytes(unicode.BOMOverride(transform.Nop), saved)
	if bytes.Contains(old, []byte("\r\n")) {
		text = strings.ReplaceAll(text, "\n", "\r\n")
	}
	for mark, form := range map[string]encoding.Encoding{
		"\xef\xbb\xbf": unicode.UTF8BOM, "\xff\xfe": unicode.UTF16(unicode.LittleEndian, unicode.UseBOM), "\xfe\xff": unicode.UTF16(unicode.BigEndian, unicode.UseBOM),
	} {
		if bytes.HasPrefix(saved, []byte(mark)) {
			text, _ = form.NewEncoder().String(text)
		}
	}
	return []byte(text)
}
