package contract

import (
	"errors"
	"fmt"
	"maps"
	"net/url"
	"regexp"
	"slices"
	"strings"
)

// Approvals name what needs a person.
type Approvals struct {
	Hosts     Switch   `yaml:"hosts" doc:"A host that the agent wants, and agent_egress does not list."`
	Rungs     []Count  `yaml:"rungs" doc:"These rungs of the ladder, by their numbers from 1."`
	RungAbove *Dollars `yaml:"rung_above_usd" doc:"Any rung that could spend more than this."`
	Delivery  Switch   `yaml:"delivery" doc:"Putting the fix on its branch."`
}

// Notify is written as a command, as a URL, or in full.
type Notify struct {
	Command    string `yaml:"command" doc:"Runs on the worker's machine, with the notice as JSON on stdin."`
	Webhook    string `yaml:"webhook" doc:"A URL to post the notice to. It is stored with the run."`
	WebhookEnv string `yaml:"webhook_env" doc:"The variable that holds such a URL, if it is a secret."`
}

var webAddress = regexp.MustCompile(`(?i)^https?://`)

func (n *Notify) set(text string) error {
	_, isSwitch := parseSwitch(text)
	switch text = strings.TrimSpace(text); {
	case text == "", isSwitch:
		return errors.New("must be a command, or a webhook's URL")
	case webAddress.MatchString(text):
		n.Webhook = text
	default:
		n.Command = text
	}
	return nil
}

func (c *Contract) validateOversight() error {
	for i, rung := range c.Approvals.Rungs {
		if int(rung) > max(1, len(c.Ladder)) {
			return c.Errorf(fmt.Sprintf("approvals.rungs[%d]", i), "the ladder has no rung %d", rung)
		}
	}
	switch hook, err := url.Parse(c.Notify.Webhook); {
	case c.Notify.WebhookEnv != "" && !envName.MatchString(c.Notify.WebhookEnv):
		return c.Errorf("notify.webhook_env", "notify.webhook_env must be the name of a variable, never the URL itself")
	case c.Notify.Webhook == "":
	case c.Notify.WebhookEnv != "":
		return c.Errorf("notify", "give notify.webhook or notify.webhook_env, not both")
	case err != nil || !webAddress.MatchString(c.Notify.Webhook) || hook.Host == "":
		return c.Errorf("notify", "a webhook must be an http or https URL")
	case hook.User != nil:
		return c.Errorf("notify", "the webhook would be stored with its password: use {webhook_env: NAME}")
	}
	return nil
}

// States reports whether a key is written, even with nothing under it.
func (d *Document) States(key string) bool { return d.lines[key] > 0 }

// unattended refuses what would have a trial wait for a person.
func (d *Document) unattended() error {
	for _, key := range slices.Sorted(maps.Keys(d.lines)) {
		if key == "approvals" || key == "notify" || strings.HasSuffix(key, "limits.deadline") {
			return d.Errorf(key, "%s is for a repair: a trial never waits for a person", key)
		}
	}
	return nil
}
