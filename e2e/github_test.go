package e2e

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/proofloop/proofloop/internal/forge"
	"github.com/proofloop/proofloop/internal/forgetest"
)

var gitHubs sync.Map // by story

// gitHub is the stand-in:
//
//	github start                     serve the current repo, from the bare one in $BARE, as its origin
//	github                           print what has been made and asked
//	github pull HEAD BASE [fork]     open a pull request
//	github fail METHOD PATH WAY...   as forgetest's Fail
//	github await METHOD PATH         wait for such a request
func gitHub(ts *testscript.TestScript, _ bool, args []string) {
	found, _ := gitHubs.Load(ts)
	g, _ := found.(*forgetest.GitHub)
	switch append(args, "")[0] {
	case "start":
		root := filepath.Join(ts.Getenv("WORK"), "github")
		g = forgetest.Start(root)
		gitHubs.Store(ts, g)
		ts.Defer(func() { g.CloseClientConnections(); g.Close() })
		ts.Setenv("BARE", filepath.Join(root, forgetest.Repo+".git"))
		ts.Setenv("GITHUB_API_URL", g.URL)
		ts.Setenv("GITHUB_TOKEN", forgetest.Token)
		ts.Setenv(forge.SecretEnv, forgetest.Secret)
		ts.Check(ts.Exec("sh", "-c", `git clone -q --bare . "$BARE" && git remote add origin "$BARE"`))
	case "pull":
		g.Edit(func(s *forgetest.State) {
			s.Pulls = append(s.Pulls, forgetest.Pull{Head: args[1], Base: args[2], Fork: len(args) > 3})
		})
	case "fail":
		g.Edit(func(s *forgetest.State) { s.Requests = nil })
		g.Fail(args[1]+" "+args[2], args[3:]...)
	case "await":
		eventually(ts, strings.Join(args, " "), func() (asked bool) {
			g.Edit(func(s *forgetest.State) { asked = slices.Contains(s.Requests, args[1]+" "+args[2]) })
			return asked
		})
	default:
		g.Edit(func(s *forgetest.State) { ts.Check(json.NewEncoder(ts.Stdout()).Encode(s)) })
	}
}

var listening = regexp.MustCompile(`(?s).*listening on (\S+)`)

// hook CODES EVENT FILE [NAME=VALUE...] delivers a webhook, with its variables expanded, to the server that logs to
// $WORK/serve.log, and prints the answer. Several codes, with commas, are as many deliveries at once, each with its own $N.
func hook(ts *testscript.TestScript, _ bool, args []string) {
	var address []string
	eventually(ts, "a server", func() bool {
		log, _ := os.ReadFile(filepath.Join(ts.Getenv("WORK"), "serve.log"))
		address = listening.FindStringSubmatch(string(log))
		return address != nil
	})
	want := strings.Split(args[0], ",")
	got, answers := make([]string, len(want)), make([][]byte, len(want))
	var sending sync.WaitGroup
	for n := range want {
		variable := func(name string) string {
			for _, given := range append(slices.Clone(args[3:]), fmt.Sprint("N=", n+1)) {
				if value, ok := strings.CutPrefix(given, name+"="); ok {
					return value
				}
			}
			return ts.Getenv(name)
		}
		body := os.Expand(ts.ReadFile(filepath.Join(ts.Getenv("WORK"), args[2])), variable)
		request, err := http.NewRequest(http.MethodPost, address[1]+"/github", strings.NewReader(body))
		ts.Check(err)
		request.Header.Set("X-GitHub-Event", args[1])
		if secret := variable(forge.SecretEnv); secret != "none" {
			request.Header.Set("X-Hub-Signature-256", forgetest.Sign([]byte(body), secret))
		}
		sending.Go(func() {
			response, err := http.DefaultClient.Do(request)
			if err != nil {
				got[n] = err.Error()
				return
			}
			defer response.Body.Close()
			got[n] = strconv.Itoa(response.StatusCode)
			answers[n], _ = io.ReadAll(response.Body)
		})
	}
	sending.Wait()
	_, _ = ts.Stdout().Write(slices.Concat(answers...))
	if slices.Sort(got); !slices.Equal(got, want) {
		ts.Fatalf("answered %s, want %s", got, want)
	}
}
