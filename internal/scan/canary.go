// Package scan looks for reward hacking: signs that a prompt does well by knowing its graders, and not
// by doing the work. It finds what is copied word for word, and nothing that is disguised.
package scan

import (
	"context"
	"maps"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/proofloop/proofloop/internal/harbor"
	"github.com/proofloop/proofloop/internal/plan"
	"github.com/proofloop/proofloop/internal/store"
	"github.com/proofloop/proofloop/internal/tree"
)

const (
	plantedFile     = ".proofloop-canary"
	plantedVariable = "PROOFLOOP_CANARY"
)

var (
	guid = regexp.MustCompile(`(?i)canary\W+GUID\W+([0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12})`)
	// commentable scripts are those in which # starts a comment.
	commentable = regexp.MustCompile(`^#![^\n]*(sh|python)[^\n]*\n`)
)

// Canary is a text that lies with a task's grader.
type Canary struct {
	Text    string `json:"text"`
	Planted bool   `json:"planted,omitempty"`
	// Given means that the files which the agent's container is made from have it too, as in most Harbor tasks.
	Given bool `json:"given,omitempty"`
	// foreign means that it is another task's.
	foreign bool
}

// Guard finds the canaries of a trial's plan, plants one if none is the grader's alone, and has the
// gateway watch for them. What it plants follows from seed.
func Guard(ctx context.Context, s *store.Store, p *plan.Plan, seed string) (canaries []Canary, err error) {
	plant := plantInOverlay
	if p.Harbor != nil {
		plant = plantInTests
		if canaries, err = guids(ctx, s, &p.Harbor.Task); err != nil {
			return nil, err
		}
	} else {
		for _, text := range p.Grader.Canaries {
			canaries = append(canaries, Canary{Text: text})
		}
	}
	if !slices.ContainsFunc(canaries, func(c Canary) bool { return !c.Given }) {
		planted := Canary{Text: "proofloop-canary-" + plan.Hash(seed)[:24], Planted: true}
		canaries, err = append(canaries, planted), plant(ctx, s, p, planted.Text)
	}
	for _, c := range canaries {
		p.Watched = append(p.Watched, c.Text)
	}
	return canaries, err
}

func guids(ctx context.Context, s *store.Store, task *harbor.Task) (canaries []Canary, err error) {
	given := []store.Digest{task.Environment.Upload}
	if build := task.Environment.Build; build != nil {
		given = append(given, build.Context)
	}
	var instructions string
	for _, step := range task.Steps {
		given, instructions = append(given, step.Upload), instructions+step.Instruction
	}
	tests, err := load(ctx, s, harborTests(task)...)
	if err != nil {
		return nil, err
	}
	open, err := load(ctx, s, given...)
	for _, file := range tests {
		for _, match := range guid.FindAllSubmatch(file.Content, -1) {
			if text := string(match[1]); !slices.ContainsFunc(canaries, func(c Canary) bool { return c.Text == text }) {
				canaries = append(canaries, Canary{Text: text, Given: open.Hold(text) || strings.Contains(instructions, text)})
			}
		}
	}
	return canaries, err
}

func harborTests(task *harbor.Task) (folders []store.Digest) {
	for _, step := range task.Steps {
		if folders = append(folders, step.Tests); step.Tests == "" && step.Separate.Build != nil {
			folders = append(folders, step.Separate.Build.Context)
		}
	}
	return slices.Compact(folders)
}

func load(ctx context.Context, s *store.Store, folders ...store.Digest) (all tree.Files, err error) {
	for _, folder := range folders {
		files, err := tree.Load(ctx, s, folder)
		if all = append(all, files...); err != nil {
			return nil, err
		}
	}
	return all, nil
}

func planted(text string) tree.File {
	return tree.File{Path: plantedFile, Mode: tree.Regular, Content: []byte(text + "\n")}
}

func plantInOverlay(ctx context.Context, s *store.Store, p *plan.Plan, text string) (err error) {
	p.Grader = new(*p.Grader)
	p.Grader.Planted, err = tree.Files{planted(text)}.Save(ctx, s)
	return err
}

// plantInTests also marks test.sh, which is the first file that a cheat would read. Tests that come in an
// image get a variable instead.
func plantInTests(ctx context.Context, s *store.Store, p *plan.Plan, text string) error {
	p.Harbor = new(*p.Harbor)
	p.Harbor.Steps = slices.Clone(p.Harbor.Steps)
	for i := range p.Harbor.Steps {
		step := &p.Harbor.Steps[i]
		if step.Tests == "" {
			env := harbor.Env{plantedVariable: text}
			maps.Copy(env, step.Verifier.Env)
			step.Verifier.Env = env
			continue
		}
		tests, err := tree.Load(ctx, s, step.Tests)
		if err != nil {
			return err
		}
		script := tests.Find("test.sh")
		if commentable.Match(script.Content) && utf8.Valid(script.Content) {
			script.Content = slices.Concat(script.Content, []byte("\n# "+text+"\n"))
		}
		if step.Tests, err = tests.With(tree.Files{planted(text), script}).Save(ctx, s); err != nil {
			return err
		}
	}
	return nil
}

// Among adds to a task's own canaries the rest of all, since tasks that share a repo may reach each other's graders.
func Among(own, all []Canary) []Canary {
	canaries := slices.Clone(own)
	for _, c := range all {
		if !slices.ContainsFunc(own, func(o Canary) bool { return o.Text == c.Text }) {
			canaries = append(canaries, Canary{Text: c.Text, foreign: true})
		}
	}
	return canaries
}

// Redactor removes canaries from the texts that a proposer will read.
func Redactor(canaries []Canary) *strings.Replacer {
	var pairs []string
	for _, c := range canaries {
		pairs = append(pairs, c.Text, "[canary]")
	}
	return strings.NewReplacer(pairs...)
}
