package spec

import (
	"slices"
	"strings"

	"github.com/proofloop/proofloop/internal/surface"
)

func (c *Code) symbol(claim Claim) Result {
	name, owner := claim.Words[len(claim.Words)-1], ""
	if len(claim.Words) > 1 {
		owner = claim.Words[0][strings.LastIndexByte(claim.Words[0], '.')+1:]
	}
	top, _, _ := strings.Cut(claim.Words[0], ".")
	if !claim.Listed && (!c.owners[top] || !c.owners[owner]) { // an import from a library
		return Result{}
	}
	// An owner in lower case that the tree does not have is a variable of the spec's, as in client.get().
	anyOwner := owner == "" || !c.owners[owner] && owner == strings.ToLower(owner)
	best := absent
	for _, symbol := range c.symbols[name] {
		switch owned := slices.ContainsFunc(symbol.Owners, func(o string) bool { return strings.EqualFold(o, owner) }); {
		case symbol.Data && owner == "":
		case !anyOwner && !owned && (symbol.Member || owner != strings.ToLower(owner)):
			if best.State == Missing {
				best = missing("%s has no %s, though there is one in %s", owner, name, symbol.Place)
			}
		case symbol.Private:
			best = unsure(symbol.Place, "it is declared, and is not exported")
		default:
			return found(symbol.Place)
		}
	}
	if best.State == Missing && c.owners[name] && !claim.Listed { // a module
		return found(surface.Place{})
	}
	for _, holder := range c.symbols[owner] {
		if best.State == Missing && holder.Open {
			return unsure(holder.Place, "%s may have it from a library", owner)
		}
	}
	return best
}
