// Package forgetest is a GitHub for tests. It has one repository, whose git is a real bare one; it wants its token,
// gives short pages, and fails as it is told to.
package forgetest

import (
	"crypto/hmac"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/cgi"
	"net/http/httptest"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"
)

// What the stand-in knows.
const (
	Repo   = "acme/fares"
	Token  = "ghs_test0123456789"
	Secret = "shared-secret"
	Writer = "maintainer" // everybody else can only read

	pageSize = 2
)

// Pull is a pull request, as much of it as tests ask about.
type Pull struct {
	Title string `json:"title"`
	Body  string `json:"body"`
	Head  string `json:"head"`
	Base  string `json:"base"`
	Draft bool   `json:"draft"`

	Closed, Fork bool
}

// Comment is on a thread such as issues/1 or commits/ID.
type Comment struct {
	Thread string `json:"thread"`
	Body   string `json:"body"`
}

// State is what has been made, and asked.
type State struct {
	Pulls    []Pull    `json:"pulls"`
	Comments []Comment `json:"comments"`
	Requests []string  `json:"requests"` // of the API, each as METHOD PATH
}

// GitHub is the stand-in.
type GitHub struct {
	*httptest.Server
	bare string

	mu     sync.Mutex
	state  State
	faults map[string][]string
}

// Start serves the bare repository acme/fares.git under root.
func Start(root string) *GitHub {
	g := &GitHub{bare: filepath.Join(root, Repo+".git"), faults: map[string][]string{}, state: State{Pulls: []Pull{}, Comments: []Comment{}}}
	api := http.NewServeMux()
	for route, handle := range map[string]func(*http.Request) (int, any){
		"GET ":       func(*http.Request) (int, any) { return http.StatusOK, object{"full_name": Repo} },
		"GET /pulls": g.listPulls, "POST /pulls": g.createPull, "GET /pulls/{n}": g.editPull, "PATCH /pulls/{n}": g.editPull,
		"GET /issues/{n}/comments": g.listComments, "GET /commits/{n}/comments": g.listComments,
		"POST /issues/{n}/comments": g.createComment, "POST /commits/{n}/comments": g.createComment,
		"GET /pulls/{n}/reviews/{review}/comments": notes,
		"GET /collaborators/{login}/permission":    permission, "GET /actions/runs/{n}/jobs": jobs, "GET /actions/jobs/{n}/logs": g.logs,
	} {
		api.Handle(strings.Replace(route, " ", " /repos/"+Repo, 1), g.endpoint(handle))
	}
	api.HandleFunc("GET /download", download)
	api.Handle("/"+Repo+".git/", gitOverHTTP(root))
	g.Server = httptest.NewServer(api)
	return g
}

// Edit gives a test the state.
func (g *GitHub) Edit(edit func(*State)) {
	g.mu.Lock()
	defer g.mu.Unlock()
	edit(&g.state)
}

// Fail has the next requests like "POST /pulls" each fail in one way: a status; hang, and do nothing; lost, where it
// is done and the answer is not given; limit or haste, for the primary and the secondary rate limit.
func (g *GitHub) Fail(request string, ways ...string) {
	g.Edit(func(*State) { g.faults[request] = ways })
}

// Sign gives the X-Hub-Signature-256 of a body.
func Sign(body []byte, secret string) string {
	mac := hmac.New(sha256.New, []byte(secret))
	mac.Write(body)
	return fmt.Sprintf("sha256=%x", mac.Sum(nil))
}

type object = map[string]any

func (g *GitHub) endpoint(handle func(*http.Request) (int, any)) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		name := r.Method + " " + strings.TrimPrefix(r.URL.Path, "/repos/"+Repo)
		code, body, way := http.StatusUnauthorized, any(object{"message": "Bad credentials"}), ""
		g.Edit(func(s *State) {
			if s.Requests = append(s.Requests, name); len(g.faults[name]) > 0 {
				way, g.faults[name] = g.faults[name][0], g.faults[name][1:]
			}
			if r.Header.Get("Authorization") == "Bearer "+Token && (way == "" || way == "lost") {
				code, body = handle(r)
			}
		})
		switch way {
		case "":
		case "hang":
			_ = json.NewDecoder(r.Body).Decode(new(any)) // or the server would not notice its caller go
			<-r.Context().Done()
		case "lost":
			code, body = http.StatusBadGateway, object{}
		case "limit":
			code, body = http.StatusForbidden, object{"message": "API rate limit exceeded"}
			w.Header().Set("X-RateLimit-Remaining", "0")
			w.Header().Set("X-RateLimit-Reset", fmt.Sprint(time.Now().Unix()+1))
		case "haste":
			code, body = http.StatusTooManyRequests, object{"message": "You have exceeded a secondary rate limit"}
			w.Header().Set("Retry-After", "1")
		default:
			code, _ = strconv.Atoi(way)
			body = object{"message": http.StatusText(code)}
		}
		if address, moved := body.(string); moved {
			w.Header().Set("Location", address)
		} else if items, isList := body.([]object); isList {
			body = page(w, r, items)
		}
		w.WriteHeader(code)
		_ = json.NewEncoder(w).Encode(body)
	}
}

func page(w http.ResponseWriter, r *http.Request, items []object) []object {
	n, _ := strconv.Atoi(r.FormValue("page"))
	if n = max(n, 1); n*pageSize < len(items) {
		w.Header().Set("Link", fmt.Sprintf(`<http://%s%s?page=%d>; rel="next"`, r.Host, r.URL.Path, n+1))
	}
	return append([]object{}, items[min(len(items), (n-1)*pageSize):min(len(items), n*pageSize)]...)
}

func (g *GitHub) tip(branch string) string {
	commit, _ := exec.Command("git", "-C", g.bare, "rev-parse", "--verify", "--quiet", "refs/heads/"+branch).Output()
	return strings.TrimSpace(string(commit))
}

func (g *GitHub) shown(n int) object {
	p, from, state := g.state.Pulls[n-1], Repo, "open"
	if p.Fork {
		from = "stranger/fares"
	}
	if p.Closed {
		state = "closed"
	}
	return object{
		"number": n, "state": state, "draft": p.Draft, "body": p.Body, "html_url": fmt.Sprintf("%s/%s/pull/%d", g.URL, Repo, n),
		"base": object{"ref": p.Base}, "head": object{"ref": p.Head, "sha": g.tip(p.Head), "repo": object{"full_name": from}},
	}
}

func (g *GitHub) listPulls(r *http.Request) (int, any) {
	var listed []object
	for i, p := range g.state.Pulls {
		head, base := r.FormValue("head"), r.FormValue("base")
		if (!p.Closed || r.FormValue("state") == "all") && (head == "" || head == "acme:"+p.Head && !p.Fork) && (base == "" || base == p.Base) {
			listed = append(listed, g.shown(i+1))
		}
	}
	return http.StatusOK, listed
}

// createPull takes a second pull request of the same branches, which GitHub would not, so that tests see it.
func (g *GitHub) createPull(r *http.Request) (int, any) {
	var p Pull
	if json.NewDecoder(r.Body).Decode(&p) != nil || g.tip(p.Head) == "" || g.tip(p.Base) == "" {
		return http.StatusUnprocessableEntity, object{"message": "Validation Failed"}
	}
	g.state.Pulls = append(g.state.Pulls, p)
	return http.StatusCreated, g.shown(len(g.state.Pulls))
}

func (g *GitHub) editPull(r *http.Request) (int, any) {
	n, _ := strconv.Atoi(r.PathValue("n"))
	if n < 1 || n > len(g.state.Pulls) {
		return http.StatusNotFound, object{"message": "Not Found"}
	}
	_ = json.NewDecoder(r.Body).Decode(&g.state.Pulls[n-1]) // a GET has no body
	return http.StatusOK, g.shown(n)
}

func thread(r *http.Request) string {
	return strings.TrimSuffix(strings.TrimPrefix(r.URL.Path, "/repos/"+Repo+"/"), "/comments")
}

func (g *GitHub) comment(n int) object {
	return object{"body": g.state.Comments[n-1].Body, "html_url": fmt.Sprintf("%s/%s#comment-%d", g.URL, Repo, n)}
}

func (g *GitHub) listComments(r *http.Request) (int, any) {
	var listed []object
	for i, c := range g.state.Comments {
		if c.Thread == thread(r) {
			listed = append(listed, g.comment(i+1))
		}
	}
	return http.StatusOK, listed
}

func (g *GitHub) createComment(r *http.Request) (int, any) {
	c := Comment{Thread: thread(r)}
	_ = json.NewDecoder(r.Body).Decode(&c)
	g.state.Comments = append(g.state.Comments, c)
	return http.StatusCreated, g.comment(len(g.state.Comments))
}

func permission(r *http.Request) (int, any) {
	if r.PathValue("login") == Writer {
		return http.StatusOK, object{"permission": "write"}
	}
	return http.StatusOK, object{"permission": "read"}
}

func notes(*http.Request) (int, any) {
	return http.StatusOK, []object{{"body": "first"}, {"body": "@proofloop second"}, {"body": "third", "path": "fare.py", "line": 3}}
}

func jobs(*http.Request) (int, any) {
	return http.StatusOK, object{"jobs": []object{{"id": 1, "name": "lint", "conclusion": "success"}, {"id": 2, "name": "test", "conclusion": "failure"}}}
}

func (g *GitHub) logs(r *http.Request) (int, any) {
	return http.StatusFound, g.URL + "/download?job=" + r.PathValue("n")
}

// download stands for the other host that has the logs, and that must not be sent the token.
func download(w http.ResponseWriter, r *http.Request) {
	if r.Header.Get("Authorization") != "" {
		http.Error(w, "a token was sent", http.StatusBadRequest)
		return
	}
	for _, line := range slices.Concat([]string{"job " + r.FormValue("job") + " leaked " + Token + " " + Secret, "##[error]Process completed with exit code 1."}, slices.Repeat([]string{"cleaning up"}, 100)) {
		fmt.Fprintf(w, "2026-01-02T03:04:05.6789012Z %s\r\n", line)
	}
}

func gitOverHTTP(root string) http.HandlerFunc {
	git, _ := exec.LookPath("git")
	backend := &cgi.Handler{Path: git, Args: []string{"http-backend"}, Env: []string{"GIT_PROJECT_ROOT=" + root, "GIT_HTTP_EXPORT_ALL=1", "REMOTE_USER=token"}}
	return func(w http.ResponseWriter, r *http.Request) {
		if _, password, _ := r.BasicAuth(); password != Token || len(r.Header.Values("Authorization")) > 1 {
			http.Error(w, "Bad credentials", http.StatusUnauthorized)
			return
		}
		backend.ServeHTTP(w, r)
	}
}
