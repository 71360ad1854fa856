package invariant

import (
	"regexp"
	"slices"
	"strings"

	"github.com/proofloop/proofloop/internal/surface"
	"github.com/proofloop/proofloop/internal/syntax"
)

const (
	plainlyMoney = `price|prices|subtotal|salary|wage|wages|revenue|money|fee|fees|fare|refund|payout|usd|eur|gbp|dollars|euros`
	// maybeMoney are as often a weight in a graph, a count or a colour's.
	maybeMoney = `amount|balance|cost|total`
	commerce   = `order|invoice|payment|pay|billing|bill|cart|checkout|wallet|account|bank|ledger|transaction|transfer|deposit|expense|purchase|product|loan|tax|shipping|currency`
)

var (
	moneyWords = strings.Split(plainlyMoney+"|"+maybeMoney, "|")
	plainName  = regexp.MustCompile(`(^|_)(` + plainlyMoney + `)$|(^|_)(` + plainlyMoney + `|` + commerce + `)_(` + maybeMoney + `)$`)
	looseName  = regexp.MustCompile(`^((total|unit|net|gross|current|opening|closing|available|grand)_)?(` + maybeMoney + `)$`)
	inCommerce = regexp.MustCompile(`(^|_)(` + commerce + `)s?(_|$)`)
	// notAnAmount is a figure about money, which need not be exact.
	notAnAmount = regexp.MustCompile(`(^|_)(avg|average|mean|median|log|predicted|estimated?|ratio|rate|percent|pct|weight|score)_`)
)

func endsInMoney(name string) bool {
	name = strings.ToLower(name)
	return slices.ContainsFunc(moneyWords, func(word string) bool { return strings.HasSuffix(name, word) })
}

// isMoney goes by a name, and by that of the type or the function which has it.
func isMoney(owner, name string) bool {
	if !endsInMoney(name) {
		return false
	}
	name = snake(name)
	return !notAnAmount.MatchString(name) && (plainName.MatchString(name) || looseName.MatchString(name) && inCommerce.MatchString(snake(owner)))
}

func floatMoney(files []syntax.File, columns []column) (breaches []Breach) {
	add := func(at surface.Place, name string) {
		breaches = append(breaches, Breach{at, name + " is money in a float", "keep it as whole cents, or in a decimal type", true})
	}
	for _, c := range columns {
		if c.float && isMoney(c.owner, c.name) {
			add(c.Place, c.name)
		}
	}
	for _, file := range files {
		for _, f := range functions(file) {
			for n := range own(f) {
				if name := n.Label(); n.Kind == syntax.Assign && isMoney(f.Text, name) && isFloat(n) {
					add(surface.Place{File: file.Path, Line: max(n.Line, f.Line)}, name)
				} else if n.Key != "" && isMoney(f.Text, n.Key) && makesFloat(n) && n.Label() == "parseFloat" {
					add(surface.Place{File: file.Path, Line: n.Line}, n.Key)
				}
			}
		}
	}
	return breaches
}

// isFloat reports whether a variable or a parameter is declared as one, or is given one.
func isFloat(assignment *syntax.Node) bool {
	return assignment.Type != nil && assignment.Type.Kind != syntax.Class && says(floatType, assignment.Type) && !says(exactType, assignment.Type) || makesFloat(assignment.Value())
}

func makesFloat(n *syntax.Node) bool {
	return n != nil && n.Kind == syntax.Call && slices.Contains([]string{"float", "parseFloat", "ParseFloat"}, n.Label()) &&
		(len(n.Args) == 0 || n.Args[0].Kind != syntax.String) // as in float("inf")
}
