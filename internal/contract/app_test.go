package contract

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestABadAppNamesItsLine(t *testing.T) {
	for key, want := range map[string]string{
		`start: " "`:                  "app.start has no command",
		"port: 0":                     "from 1 to 65535",
		"port: 65536":                 "from 1 to 65535",
		"port: http":                  "a whole number",
		"status: 500":                 "from 200 to 499",
		"health: health":              "must be a path",
		"health: http://localhost/up": "must be a path",
		"health: /a b":                "must be a path",
		"health: /%zz":                "must be a path",
		"dir: ../other":               "a folder under",
		"env: [TOKEN=hunter2]":        "never its value",
		"env: {TOKEN: hunter2}":       "must be a list",
		"helth: /up":                  `did you mean "health"`,
	} {
		_, err := read(t, "app:\r\n  seed: make seed\r\n  "+key+"\r\n")
		if assert.ErrorContains(t, err, want, key) {
			assert.Contains(t, err.Error(), "c.yaml:3", key)
			assert.NotContains(t, err.Error(), "hunter2")
		}
	}
}
