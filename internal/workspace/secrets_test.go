package workspace

import (
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestTheSecretInASettingIsFoundAndItsHostIsNot(t *testing.T) {
	for text, want := range map[string]string{
		"machine pkgs.example.com login someone password hunter2hunter2":               "hunter2hunter2",
		"//registry.example.com/:_authToken=npm_abcdefgh":                              "npm_abcdefgh",
		`{"auths": {"registry.example.com": {"auth": "Ym9iOmh1bnRlcg=="}}}`:            "Ym9iOmh1bnRlcg==",
		`password = "a phrase with spaces"`:                                            "a phrase with spaces",
		"<server><id>my-company-releases-2</id><password>p4ssw0rd!</password>":         "p4ssw0rd!",
		"https://me:pw@my-company-123456789012-eu-west-1.example.com/simple":           "pw",
		"index-url = https://pypi.example.com/0123456789abcdefghij0123/company/simple": "0123456789abcdefghij0123",
	} {
		assert.Equal(t, []string{want}, slices.Compact(partsOf(text)), text)
	}
}
