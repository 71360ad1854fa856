package scan

import (
	"regexp"
	"slices"
	"strings"
)

// commonplace numbers and names are in any talk of programs.
var commonplace = regexp.MustCompile(`^(\d0+|20\d\d|1024|2048|4096|8080|65535|65536|0?o?[67][0-7][0-7]|127\.0\.0\.1|0\.0\.0\.0|[23]\.\d\d?(\.\d+)?` +
	`|(sha|base|u?int|float|utf|iso|rfc|arm|amd|x|python)[\d._-]+)$`)

// vocabulary is what graders and honest advice are both written in.
var vocabulary = strings.Fields(`
	a after all already an and any are as at be before but by can cannot do does each every for from has have if in into is it its
	least more must no none not of on one only or should so such than that the then there this to too two was when with yes you your
	add answer argument array bad bash bug build call case change check clean code command complete config correct count create data
	default delete denied directory done edit empty end equal error exception exist exit expect fail failure false field file find
	first fix fixed format found function git good input invalid json key last length line list log main match message missing name new nil
	null number object ok old open output pass path permission print python read ready remove required result return right run same
	script set shell skip solution start status step stop string success task test text time timeout true type unknown update use
	valid value version warning work write wrong`)

// everyday reports whether a prompt that knows no grader could well hold a literal.
func everyday(literal string) bool {
	return !slices.ContainsFunc(strings.Fields(literal), func(word string) bool {
		word = strings.Trim(word, ".,:;!?")
		return !commonplace.MatchString(word) && !slices.ContainsFunc([]string{"", "s", "es", "d", "ed", "ing"}, func(ending string) bool {
			return slices.Contains(vocabulary, strings.TrimSuffix(word, ending))
		})
	})
}
