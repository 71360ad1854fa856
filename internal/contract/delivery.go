package contract

import (
	"cmp"
	"fmt"
	"net/url"
	"regexp"
	"strings"
)

// DefaultGitHubAPI is github.com's.
const DefaultGitHubAPI = "https://api.github.com"

// Deliveries are the words for a Delivery.
var Deliveries = []string{"branch", "push", "pull_request", "comment"}

// Delivery is how far a result goes beyond its local branch. It is written as a list, or with commas.
type Delivery struct {
	Push        bool `json:"push,omitempty"`
	PullRequest bool `json:"pull_request,omitempty"`
	Comment     bool `json:"comment,omitempty"`
}

// Add allows what some words name.
func (d *Delivery) Add(words string) error {
	for word := range strings.SplitSeq(words, ",") {
		switch strings.ReplaceAll(strings.ToLower(strings.TrimSpace(word)), "-", "_") {
		case "branch":
		case "push":
			d.Push = true
		case "pull_request", "pr":
			d.Push, d.PullRequest = true, true
		case "comment":
			d.Comment = true
		default:
			return fmt.Errorf("takes %s, not %q; did you mean %q?", strings.Join(Deliveries, ", "), word, Nearest(word, Deliveries))
		}
	}
	return nil
}

func (d *Delivery) set(text string) error { return d.Add(text) }

func (d *Delivery) setAll(items []string) error {
	return d.Add(cmp.Or(strings.Join(items, ","), Deliveries[0]))
}

func (d Delivery) String() string {
	var words []string
	for i, on := range []bool{true, d.Push, d.PullRequest, d.Comment} {
		if on {
			words = append(words, Deliveries[i])
		}
	}
	return strings.Join(words, ", ")
}

var repoName = regexp.MustCompile(`^\w[\w-]{0,99}/\.?[\w-][\w.-]{0,99}$`)

// IsRepoName reports whether name is an OWNER/NAME, and so can be a part of a URL and of a path.
func IsRepoName(name string) bool { return repoName.MatchString(name) }

// IsAPI reports whether address could be that of a GitHub's API.
func IsAPI(address string) bool {
	u, err := url.Parse(address)
	return err == nil && (u.Scheme == "https" || u.Scheme == "http") && u.Host != "" && u.User == nil && u.RawQuery == ""
}
