package starter

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/proofloop/proofloop/internal/adapter"
	"github.com/proofloop/proofloop/internal/agent"
	"github.com/proofloop/proofloop/internal/contract"
	"github.com/proofloop/proofloop/internal/draft"
	"github.com/proofloop/proofloop/internal/git"
	"github.com/proofloop/proofloop/internal/localserver"
	"github.com/proofloop/proofloop/internal/plan"
	"github.com/proofloop/proofloop/internal/price"
	"github.com/proofloop/proofloop/internal/repo"
	"github.com/proofloop/proofloop/internal/report"
	"github.com/proofloop/proofloop/internal/run"
	"github.com/proofloop/proofloop/internal/text"
	"github.com/proofloop/proofloop/internal/workspace"
	"github.com/proofloop/proofloop/sandbox"
	"github.com/proofloop/proofloop/workers"
)

type doctorResult struct {
	Version int       `json:"version"`
	OK      bool      `json:"ok"`
	Checks  []checkup `json:"checks"`
}

type checkup struct {
	Name   string `json:"name"`
	Result string `json:"result"` // ok, warn or fail
	Detail string `json:"detail"`
}

// warning is something that stops some runs but not all.
type warning struct{ error }

func (a *app) doctorCommand() *cobra.Command {
	d := &doctor{app: a, contract: &contract.Contract{}}
	cmd := &cobra.Command{
		Use:               "doctor",
		Short:             "Check that this machine can run a repair",
		Long:              "Doctor checks git, the contract, the engine, the image, a real sandbox, agents, keys and Temporal. It calls no model.",
		Example:           "  proofloop doctor\n  proofloop doctor --image python:3.13",
		Args:              cobra.NoArgs,
		ValidArgsFunction: cobra.NoFileCompletions,
		RunE:              a.action(d.run),
	}
	cmd.Flags().StringVarP(&d.file, "file", "f", "", "check the contract in `FILE`")
	cmd.Flags().StringVar(&d.image, "image", "", "check this `IMAGE` (default: the contract's, or the detected one)")
	return cmd
}

type doctor struct {
	*app
	file, image string
	contract    *contract.Contract
	result      doctorResult
}

func (d *doctor) run(ctx context.Context, _ []string) error {
	d.result = doctorResult{Version: run.Version, OK: true}
	d.note("tenant")(string(d.tenant), nil)
	d.note("home")(string(d.home), d.home.CheckRoom())
	d.note("store")(d.store.String(), nil)
	d.note("git")(git.At(".").Line(ctx, nil, "version"))
	d.note("contract")(d.checkContract(ctx))
	d.checkDocker(ctx)
	d.note("keys")(checkKeys())
	d.note("sign-in")(signIn, nil)
	d.note("prices")(fmt.Sprintf("%d models, as of %s", len(price.Models()), price.TableDate), nil)
	d.note("temporal")(d.checkTemporal(ctx))

	err := d.app.result(d.result, func() {
		for _, c := range d.result.Checks {
			tone := map[string]report.Tone{"ok": report.Good, "fail": report.Bad}[c.Result]
			d.stdout.line(fmt.Sprintf("%s  %-8s  %s", d.stdout.toned(report.Line{Text: fmt.Sprintf("%-4s", c.Result), Tone: tone}), c.Name, c.Detail))
		}
	})
	if err == nil && !d.result.OK {
		return exitNo
	}
	return err
}

// note records what one check found, and reports whether it passed.
func (d *doctor) note(name string) func(detail string, err error) bool {
	return func(detail string, err error) bool {
		result := "ok"
		if _, mild := errors.AsType[warning](err); mild {
			result, detail = "warn", err.Error()
		} else if err != nil {
			result, detail, d.result.OK = "fail", err.Error(), false
		}
		d.result.Checks = append(d.result.Checks, checkup{name, result, text.Line(detail, 500)})
		return err == nil
	}
}

func (d *doctor) checkContract(ctx context.Context) (string, error) {
	var dir, root string
	if d.file == "" {
		checkout, err := repo.Open(ctx, ".")
		if err != nil {
			return "", warning{errors.New("none: this folder is not in a git repository")}
		}
		here, _ := checkout.Rel(".")
		dir, root = filepath.Join(checkout.Root, here), checkout.Root
	}
	c, _, err := readContract(d.file, dir, root)
	if err != nil {
		return "", err
	}
	d.contract = c
	if err := plan.Vet(c, os.Getenv); err != nil { // flags may yet replace the rung at fault
		return "", warning{err}
	}
	return cmp.Or(c.Path, "none, so repair needs --check"), nil
}

func (d *doctor) checkDocker(ctx context.Context) {
	backend, err := sandbox.NewDocker()
	if err != nil {
		d.note("engine")("", err)
		return
	}
	defer backend.Close()
	name := cmp.Or(d.image, d.contract.Sandbox.Image)
	if name == "" && d.contract.Sandbox.Dockerfile == "" {
		name = d.detectImage(ctx, backend)
	}
	if name == "" {
		d.note("build")("", warning{errors.New("the image comes from a Dockerfile, which only repair builds; the default one is checked instead")})
		name = contract.DefaultImage
	}
	image, err := backend.Image(ctx, name)
	switch {
	case errors.Is(err, sandbox.ErrNotFound) && name == contract.DefaultImage:
		err = warning{plan.ErrNoDefaultImage}
	case errors.Is(err, sandbox.ErrNotFound):
		err = warning{fmt.Errorf("%s is not on the engine: repair will try to pull it", name)}
	case err != nil && !errors.Is(err, sandbox.ErrInvalid):
		d.note("engine")("", plan.NoEngine(err))
		return
	}
	d.note("engine")("answers", nil)
	for _, key := range slices.Sorted(maps.Keys(d.contract.Sandbox.Services)) {
		if service := d.contract.Sandbox.Services[key]; !plan.Has(ctx, backend)(service.Image) {
			d.note("service")("", warning{fmt.Errorf("%s is not on the engine: repair will try to pull it", service.Image)})
		}
	}
	d.checkBrowser(ctx, backend)
	if d.note("image")(name+" ("+image.Platform+")", err) {
		d.checkSandbox(ctx, backend, image)
	}
}

// checkBrowser is for a contract that has an app. A boot needs no browser, so to lack one is no failure.
func (d *doctor) checkBrowser(ctx context.Context, backend sandbox.Backend) {
	if d.contract.App == nil {
		return
	}
	var err error
	name := cmp.Or(d.contract.App.Browser, contract.DefaultBrowser)
	if !plan.Has(ctx, backend)(name) {
		err = warning{errors.New("no screenshot will be taken: " + plan.NoBrowser(name))}
	}
	d.note("browser")(name, err)
}

// detectImage gives the image that a repair here would choose, or nothing if it would build one.
func (d *doctor) detectImage(ctx context.Context, backend sandbox.Backend) string {
	checkout, err := repo.Open(ctx, ".")
	if err != nil {
		return contract.DefaultImage
	}
	files, _ := checkout.List(ctx) // what is wrong with the tree is for repair to say
	here, _ := checkout.Rel(".")
	return draft.Of(files, here, nil, "", os.Getenv, plan.Has(ctx, backend)).Image
}

func (d *doctor) checkSandbox(ctx context.Context, backend sandbox.Backend, image sandbox.Image) {
	started := time.Now()
	box, err := backend.Start(ctx, sandbox.Spec{
		Image: image.ID, Runtime: d.contract.Sandbox.Runtime, User: cmp.Or(d.contract.Sandbox.User, image.User),
		Labels: workspace.Labels(d.home.ID(), ".doctor"), Lifetime: time.Minute,
	})
	if err != nil {
		d.note("sandbox")("", err)
		return
	}
	defer box.Discard()
	if d.note("sandbox")(checkTools(ctx, box, started)) {
		d.note("agents")(d.checkAgents(ctx, box))
	}
}

func checkTools(ctx context.Context, box sandbox.Sandbox, started time.Time) (string, error) {
	exit, err := box.Run(ctx, sandbox.Command{Script: `for t in git bash make python3 go node cargo; do command -v $t >/dev/null && echo $t; done; true`})
	if err == nil && exit.Code != 0 {
		err = fmt.Errorf("the image has no working shell: %s", exit.Output)
	}
	return fmt.Sprintf("started in %s; it has %s", text.Duration(time.Since(started)),
		cmp.Or(strings.Join(strings.Fields(string(exit.Output)), ", "), "a shell")), err
}

func checkKeys() (string, error) {
	var set, unset []string
	var model string
	for _, provider := range plan.KnownProviders {
		if strings.TrimSpace(os.Getenv(provider.KeyEnv)) == "" {
			unset = append(unset, provider.KeyEnv)
			continue
		}
		if _, err := provider.Endpoint(os.Getenv); err != nil {
			return "", err
		}
		set, model = append(set, provider.KeyEnv), cmp.Or(model, provider.DefaultModel)
	}
	if len(set) == 0 {
		return "", warning{fmt.Errorf("none of %s is set: only the contract's providers and command agents can run", strings.Join(unset, ", "))}
	}
	return fmt.Sprintf("%s set (not tried); the default model is %s", strings.Join(set, " and "), model), nil
}

// signIn says which ways work. The gateway meters calls by their price, and those of a subscription have none.
const signIn = "API keys work, from these variables or a provider's key_env, and so do servers that take none. " +
	"Claude, ChatGPT and Google subscriptions do not; nor do Bedrock and Vertex, except behind a proxy that takes a key"

// checkAgents says which of the agents from npm the image has what it takes for.
func (d *doctor) checkAgents(ctx context.Context, box sandbox.Sandbox) (string, error) {
	var lines []string
	var needed bool
	for _, name := range slices.Sorted(maps.Keys(adapter.All)) {
		lacks, err := agent.Lacks(ctx, adapter.All[name], box)
		if err != nil {
			return "", err
		}
		line := name + " " + adapter.All[name].Version
		if len(lacks) > 0 {
			line += " (the image lacks " + strings.Join(lacks, " and ") + ")"
			needed = needed || slices.ContainsFunc(d.contract.Hands(), func(h contract.Hand) bool { return h.Agent == name })
		}
		lines = append(lines, line)
	}
	if needed { // and not a failure, since set-up may bring it
		return "", warning{errors.New(strings.Join(lines, ", "))}
	}
	return strings.Join(lines, ", "), nil
}

func (d *doctor) checkTemporal(ctx context.Context) (string, error) {
	cluster, err := workers.ClusterOptions()
	if err != nil {
		return "", err
	}
	if cluster.HostPort == "" {
		if info, running := (localserver.Server{Home: d.home}).Find(); running {
			return "embedded, with its UI at " + info.UI, nil
		}
		return "embedded; it starts when a command needs it", nil
	}
	if err := d.connect(ctx); err != nil {
		return "", err
	}
	return "the cluster at " + cluster.HostPort + " answers", nil
}
