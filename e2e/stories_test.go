package e2e

import (
	"bytes"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/goccy/go-yaml"
	"github.com/rogpeppe/go-internal/testscript"

	"github.com/proofloop/proofloop/internal/home"
	"github.com/proofloop/proofloop/internal/localserver"
	"github.com/proofloop/proofloop/internal/modeltest"
)

var recordTo = flag.String("record", "", "add the histories that the stories name to this folder")

func TestStories(t *testing.T) { tell(t, "testdata") }

// TestAgents runs the real programs, from npm, through the same stories.
func TestAgents(t *testing.T) {
	for _, agent := range [][3]string{
		{"claude-code", "anthropic/claude-sonnet-5-5", "ANTHROPIC_API_KEY"},
		{"codex", "openai/gpt-6.2-sol", "OPENAI_API_KEY"},
		{"gemini", "gemini/gemini-3.8-flash", "GEMINI_API_KEY"},
		{"opencode", "anthropic/claude-sonnet-5-5", "ANTHROPIC_API_KEY"},
	} {
		t.Run(agent[0], func(t *testing.T) {
			tell(t, "testdata/agents", "AGENT="+agent[0], "MODEL="+agent[1], "KEY_VARIABLE="+agent[2])
		})
	}
}

func tell(t *testing.T, stories string, vars ...string) {
	source, err := filepath.Abs("..")
	if err != nil {
		t.Fatal(err)
	}
	testscript.Run(t, testscript.Params{
		Dir:                 stories,
		RequireExplicitExec: true,
		Setup: func(env *testscript.Env) error {
			dir := filepath.Join(env.WorkDir, "state")
			env.Vars = append(slices.Concat(env.Vars, kept, vars), home.Env+"="+dir, "HOME="+env.WorkDir, "SOURCE="+source, "OUR_SANDBOXES="+homeFilter(dir))
			env.Defer(func() {
				tidy(dir)
				others, _ := filepath.Glob(dir + "-*") // the homes of a story's other machines
				for _, other := range others {
					tidy(other)
				}
			})
			return nil
		},
		Cmds: map[string]func(*testscript.TestScript, bool, []string){
			"repo": repo, "exits": exits, "field": field, "model": model, "await": await, "get": get,
			"registry": registry, "sandboxes": sandboxes, "record": record, "kill-server": killServer,
			"expand": expand, "site": site, "havoc": havoc, "cluster": cluster, "engine": engine, "tireless": tireless,
			"github": gitHub, "hook": hook, "example": example,
		},
	})
}

// repo [DIR] makes DIR (default: repo) a git repository of its files, and enters it.
func repo(ts *testscript.TestScript, _ bool, args []string) {
	ts.Check(ts.Chdir(append(args, "repo")[0]))
	ts.Check(ts.Exec("sh", "-c", "git init -q -b main && git add -A && git commit -qm base"))
}

// exits CODE COMMAND... runs a command that must exit with that code.
func exits(ts *testscript.TestScript, _ bool, args []string) {
	code, err := 0, ts.Exec(args[1], args[2:]...)
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		code = exit.ExitCode()
	} else {
		ts.Check(err)
	}
	if strconv.Itoa(code) != args[0] {
		ts.Fatalf("exit code %d, want %s", code, args[0])
	}
}

// field PATH VALUE... checks values in the JSON on stdout, such as attempts.0.result. The path
// step "length" counts an array, task=NAME finds a member of one, and a value of =>NAME saves the
// field in a variable instead.
func field(ts *testscript.TestScript, _ bool, args []string) {
	var root any
	ts.Check(json.Unmarshal([]byte(ts.ReadFile("stdout")), &root))
	for ; len(args) >= 2; args = args[2:] {
		value := root
		for step := range strings.SplitSeq(args[0], ".") {
			list, _ := value.([]any)
			object, _ := value.(map[string]any)
			index, err := strconv.Atoi(step)
			if key, wanted, search := strings.Cut(step, "="); search {
				index, err = slices.IndexFunc(list, func(member any) bool { return fmt.Sprint(member.(map[string]any)[key]) == wanted }), nil
			}
			switch member, ok := object[step]; {
			case ok:
				value = member
			case step == "length" && list != nil:
				value = len(list)
			case err == nil && 0 <= index && index < len(list):
				value = list[index]
			default:
				ts.Fatalf("there is no %s", args[0])
			}
		}
		got := strings.Replace(fmt.Sprint(value), "<nil>", "null", 1)
		if name, save := strings.CutPrefix(args[1], "=>"); save {
			ts.Setenv(name, got)
		} else if got != args[1] {
			ts.Fatalf("%s is %s, want %s", args[0], got, args[1])
		}
	}
}

// model SCRIPT plays a script as every provider, and writes each request to $WORK/request-N.
func model(ts *testscript.TestScript, _ bool, args []string) {
	var steps []modeltest.Step
	ts.Check(yaml.UnmarshalWithOptions([]byte(os.Expand(ts.ReadFile(args[0]), ts.Getenv)), &steps, yaml.Strict()))
	work, provider := ts.Getenv("WORK"), modeltest.New(steps)
	old, _ := filepath.Glob(filepath.Join(work, "request-*"))
	for _, name := range old {
		ts.Check(os.Remove(name))
	}
	provider.Seen = func(n int, path string, body []byte) {
		_ = os.WriteFile(filepath.Join(work, fmt.Sprint("request-", n)), fmt.Appendf(nil, "%s\n%s", path, body), 0o600)
	}
	server := httptest.NewServer(provider)
	ts.Defer(func() { server.CloseClientConnections(); server.Close() })
	ts.Setenv("KEY", modeltest.Key)
	ts.Setenv("ANTHROPIC_BASE_URL", server.URL)
	ts.Setenv("OPENAI_BASE_URL", server.URL+"/v1")
	ts.Setenv("GOOGLE_GEMINI_BASE_URL", server.URL)
}

// example NAME builds one of the examples in Go, as $WORK/NAME.
func example(ts *testscript.TestScript, _ bool, args []string) {
	_, err := output("go", "build", "-ldflags=-s -w", "-o", filepath.Join(ts.Getenv("WORK"), args[0]), "../examples/"+args[0])
	ts.Check(err)
}

// expand FILE... replaces each $NAME in files.
func expand(ts *testscript.TestScript, _ bool, files []string) {
	for _, file := range files {
		ts.Check(os.WriteFile(ts.MkAbs(file), []byte(os.Expand(ts.ReadFile(file), ts.Getenv)), 0o600))
	}
}

// site NAME DIR serves a folder at the address in $NAME, and logs each request to $WORK/NAME.log.
func site(ts *testscript.TestScript, _ bool, args []string) {
	log, err := os.Create(filepath.Join(ts.Getenv("WORK"), args[0]+".log"))
	ts.Check(err)
	files := http.FileServer(http.Dir(ts.MkAbs(args[1])))
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		fmt.Fprintln(log, r.RequestURI, r.Header.Get("Authorization"))
		files.ServeHTTP(w, r)
	}))
	ts.Defer(func() { server.Close(); log.Close() })
	ts.Setenv(args[0], server.Listener.Addr().String())
}

// registry sets $REGISTRY to one that has no images.
func registry(ts *testscript.TestScript, _ bool, _ []string) {
	server := httptest.NewServer(http.NotFoundHandler())
	ts.Defer(server.Close)
	ts.Setenv("REGISTRY", server.Listener.Addr().String())
}

// await PATTERN COMMAND... runs a command until what it prints matches.
func await(ts *testscript.TestScript, _ bool, args []string) {
	pattern := regexp.MustCompile("(?m)" + args[0])
	eventually(ts, args[0], func() bool { return ts.Exec(args[1], args[2:]...) == nil && pattern.MatchString(ts.ReadFile("stdout")) })
}

func eventually(ts *testscript.TestScript, what string, done func() bool) {
	for start := time.Now(); !done(); time.Sleep(200 * time.Millisecond) {
		if time.Since(start) > 3*time.Minute {
			ts.Fatalf("gave up waiting for %s", what)
		}
	}
}

// get PATH [HOST] prints a page of the home's web UI, as one who knows it by that name would get it.
func get(ts *testscript.TestScript, _ bool, args []string) {
	request, err := http.NewRequest(http.MethodGet, serverInfo(ts).UI+args[0], nil)
	ts.Check(err)
	request.Host = append(args, "")[1]
	response, err := http.DefaultClient.Do(request)
	ts.Check(err)
	defer response.Body.Close()
	ts.Check(response.Write(ts.Stdout()))
}

func killServer(ts *testscript.TestScript, _ bool, _ []string) {
	ts.Check(syscall.Kill(serverInfo(ts).PID, syscall.SIGKILL))
}

func serverInfo(ts *testscript.TestScript) localserver.Info {
	info, running := localserver.Server{Home: home.Home(ts.Getenv(home.Env))}.Find()
	if !running {
		ts.Fatalf("the server is not running")
	}
	return info
}

// sandboxes N checks how many of the home's sandboxes there are; sandboxes lose removes them.
func sandboxes(ts *testscript.TestScript, _ bool, args []string) {
	ids, err := output("docker", "ps", "--quiet", homeFilter(ts.Getenv(home.Env)))
	ts.Check(err)
	if args[0] == "lose" {
		_, err := output("docker", append([]string{"rm", "--force"}, strings.Fields(ids)...)...)
		ts.Check(err)
	} else if n := len(strings.Fields(ids)); strconv.Itoa(n) != args[0] {
		ts.Fatalf("%d sandboxes, want %s", n, args[0])
	}
}

var hostNames = regexp.MustCompile(`("(?:identity|name|taskQueue)": +")[^"]*[@:][^"]*"`)

// record NAME RUN[/CHILD] keeps a run's history for the replay test, under `make histories`.
func record(ts *testscript.TestScript, _ bool, args []string) {
	ts.Check(ts.Exec("proofloop", append([]string{"history"}, strings.Fields(strings.Replace(args[1], "/", " --child=", 1))...)...))
	var compact bytes.Buffer
	ts.Check(json.Compact(&compact, anonymous([]byte(ts.ReadFile("stdout")))))
	ts.Check(keepHistory(args[0]+".json", append(compact.Bytes(), '\n')))
}

func anonymous(history []byte) []byte { return hostNames.ReplaceAll(history, []byte(`${1}worker"`)) }

func keepHistory(name string, content []byte) error {
	path := filepath.Join(*recordTo, name)
	if _, err := os.Stat(path); *recordTo == "" || err == nil {
		return nil
	}
	return os.WriteFile(path, content, 0o644)
}
