package forge

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"iter"
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/google/go-github/v93/github"

	"github.com/proofloop/proofloop/internal/text"
)

const (
	// logsTimeout is short, since a run can do without.
	logsTimeout = 30 * time.Second
	maxJobs     = 3
	maxLogBytes = 64 << 20
	keptLines   = 80
)

// Logs gives the end of what the failed jobs of a workflow's run printed, or of what one job did. What it has got
// is of use even with an error.
func (r Repo) Logs(ctx context.Context, workflowRun, job int64) (string, error) {
	ctx, cancel := context.WithTimeout(ctx, logsTimeout)
	defer cancel()
	var jobs []*github.WorkflowJob
	var err error
	if job > 0 {
		jobs = []*github.WorkflowJob{{ID: &job}}
	} else if workflowRun > 0 {
		jobs, err = all(ctx, r, "list the jobs", func() iter.Seq2[*github.WorkflowJob, error] {
			return r.api.Actions.ListWorkflowJobsIter(ctx, r.owner, r.name, workflowRun, &github.ListWorkflowJobsOptions{ListOptions: fullPages})
		})
		jobs = slices.DeleteFunc(jobs, func(j *github.WorkflowJob) bool { return !failed(j.GetConclusion()) })
	}
	var logs strings.Builder
	for _, j := range jobs[:min(len(jobs), maxJobs)] {
		log, unread := r.log(ctx, j.GetID())
		if err = errors.Join(err, unread); log != "" {
			fmt.Fprintf(&logs, "--- %s\n%s\n", strings.TrimSpace("log "+text.Line(j.GetName(), 100)), log)
		}
	}
	return logs.String(), err
}

func (r Repo) log(ctx context.Context, job int64) (string, error) {
	address, err := call(ctx, r, "find a job's log", func() (*url.URL, *github.Response, error) {
		return r.api.Actions.GetWorkflowJobLogs(ctx, r.owner, r.name, job, 1)
	})
	if err != nil {
		return "", err
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, address.String(), nil)
	if err != nil {
		return "", err
	}
	response, err := http.DefaultClient.Do(request) // with no token: the address is signed, and on another host
	if err != nil {
		return "", fmt.Errorf("download a job's log: %w", errors.Unwrap(err))
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		return "", fmt.Errorf("download a job's log: %s", response.Status)
	}
	return r.gist(io.LimitReader(response.Body, maxLogBytes))
}

var timestamp = regexp.MustCompile(`^\x{FEFF}?\d{4}-\d\d-\d\dT[\d:.]+Z `)

// gist keeps the lines that lead up to a log's last error. What follows that is the runner's clean-up.
func (c *Client) gist(log io.Reader) (string, error) {
	var recent, beforeError []string
	lines := bufio.NewScanner(log)
	for lines.Buffer(nil, maxLogBytes); lines.Scan(); {
		line := c.Redact(timestamp.ReplaceAllString(lines.Text(), ""))
		recent = append(recent[max(0, len(recent)-keptLines+1):], text.Clip(line, 400))
		if strings.HasPrefix(line, "##[error]") {
			beforeError = recent
		}
	}
	if beforeError != nil {
		recent = beforeError
	}
	return strings.Join(recent, "\n"), lines.Err()
}

// Redact takes the token and the webhooks' secret out of what an agent is to read.
func (c *Client) Redact(s string) string {
	for _, secret := range []string{c.token, c.secret} {
		if secret != "" {
			s = strings.ReplaceAll(s, secret, "***")
		}
	}
	return s
}

func failed(conclusion string) bool { return conclusion == "failure" || conclusion == "timed_out" }
