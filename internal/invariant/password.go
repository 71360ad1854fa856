package invariant

import (
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/proofloop/proofloop/internal/surface"
	"github.com/proofloop/proofloop/internal/syntax"
)

const people = `user|account|member|customer|admin|credential|login`

var (
	passwordName = regexp.MustCompile(`^((new|plain|plaintext|raw|clear|user|initial)_)?(password|passwd|pwd|pw)\d?$`)
	ofPeople     = regexp.MustCompile(`(?i)` + people)
	// slowHash is only ever for passwords. Any other hash must be given one to count.
	slowHash  = regexp.MustCompile(`(?i)bcrypt|argon|scrypt|pbkdf|passlib|pwd_?context|(hash|encrypt|make|set|salt)\w*pass(word)?|pass(word)?\w*hash|create_(super)?user`)
	anyHash   = regexp.MustCompile(`(?i)hash|sha\d|md5|hmac|crypt|digest|derive|cipher|seal`)
	hashInSQL = regexp.MustCompile(`(?i)\b(crypt|sha2?|md5|hashbytes|pgp_sym_encrypt)\(`)
)

// hashWords spare most calls the patterns: each name that those match has one.
var hashWords = []string{"hash", "sha", "md5", "hmac", "crypt", "digest", "derive", "cipher", "seal", "argon", "pbkdf", "pass", "pwd", "create_"}

func isPassword(name string) bool {
	return len(name) < 30 && strings.ContainsAny(name, "wW") && strings.ContainsAny(name, "pP") && passwordName.MatchString(snake(name))
}

// habits are what the project does anywhere, and so may have done to a password before it is stored.
type habits struct {
	hashes  bool
	inPlace bool            // a model's hook or setter replaces a password with its hash
	defines map[string]bool // its functions, by name
	stores  map[string]bool // those of them that store a password as they are handed it
	shams   map[string]bool // those of them that are named as if they hashed, and call nothing that could
}

func habitsOf(files []syntax.File) habits {
	h := habits{defines: map[string]bool{}, shams: shamsIn(files)}
	for _, file := range files {
		for _, f := range functions(file) {
			// What a handler does to its own request helps no other, unless it is middleware.
			hashes, replaces, passesOn := false, false, slices.ContainsFunc(f.Params, func(n *syntax.Node) bool { return n.Label() == "next" })
			for n := range own(f) {
				hashes = hashes || h.hashesPassword(n)
				replaces = replaces || n.Kind == syntax.Assign && n.Of.Kind == syntax.Field && isPassword(n.Label()) && (passesOn || !strings.HasPrefix(spell(n.Of), "req")) || n.Label() == "setDataValue"
				if value := n.Value(); value != nil && value.Kind == syntax.Func {
					h.defines[n.Label()] = true
				}
			}
			hook := slices.Contains([]string{"__init__", "constructor", "password", "set"}, f.Text) || len(f.Decorators) > 0 && len(f.Params) > 0 && slices.Contains([]string{"self", "cls"}, f.Params[0].Label())
			h.hashes, h.inPlace, h.defines[f.Text] = h.hashes || hashes, h.inPlace || hashes && (replaces || hook), true
		}
		for n := range syntax.Walk(file.Body...) {
			if n.Label() == "PasswordType" || n.Kind == syntax.Import && n.Text == "passport-local-mongoose" {
				h.hashes, h.inPlace = true, true
			}
		}
	}
	return h
}

func shamsIn(files []syntax.File) map[string]bool {
	shams := map[string]bool{}
	for _, file := range files {
		for _, f := range functions(file) {
			if !slowHash.MatchString(f.Text) || len(f.Args) == 0 {
				continue
			}
			sham, seen := shams[f.Text]
			sham = sham || !seen
			for n := range syntax.Walk(f.Args...) {
				sham = sham && (n.Kind != syntax.Call || keeps.MatchString(n.Label()) && !anyHash.MatchString(spell(n.Of)))
			}
			shams[f.Text] = sham
		}
	}
	return shams
}

func (h habits) hashesPassword(n *syntax.Node) bool {
	if n.Kind == syntax.String {
		return writes.MatchString(n.Text) && hashInSQL.MatchString(n.Text)
	} else if n.Kind != syntax.Call || h.shams[n.Label()] {
		return false
	}
	callee := strings.ToLower(spell(n.Of))
	if !slices.ContainsFunc(hashWords, func(word string) bool { return strings.Contains(callee, word) }) {
		return false
	} else if slowHash.MatchString(callee) {
		return true
	}
	if anyHash.MatchString(callee) {
		for part := range syntax.Walk(n.Args...) {
			if isPassword(part.Text) {
				return true
			}
		}
	}
	return false
}

// maxCallers is how many functions a password is followed through.
const maxCallers = 4

// traceAll gives the places that store a plain password, and the functions of which every namesake stores one that it is handed.
func (h habits) traceAll(files []syntax.File) (places []surface.Place, stores map[string]bool) {
	stores = map[string]bool{}
	for _, file := range files {
		var tracers []*tracer
		statements := map[string]bool{}
		for _, f := range functions(file) {
			t := &tracer{habits: h, known: map[string]exposure{}, opened: map[string]string{}, statements: statements}
			if tracers = append(tracers, t); f.outer >= 0 {
				t.outer = tracers[f.outer]
			}
			for _, line := range t.trace(f) {
				places = append(places, surface.Place{File: file.Path, Line: line})
			}
			if others, seen := stores[f.Text]; f.Text != "" {
				stores[f.Text] = t.storesHanded && (others || !seen)
			}
		}
	}
	maps.DeleteFunc(stores, func(_ string, does bool) bool { return !does })
	return places, stores
}

func plainPasswords(files []syntax.File, columns []column) (breaches []Breach) {
	const remedy = "store only a hash of it, from bcrypt, scrypt, Argon2 or PBKDF2"
	h := habitsOf(files)
	places, stores := h.traceAll(files)
	for i := 0; i < maxCallers && len(stores) > len(h.stores); i++ {
		h.stores = stores
		places, stores = h.traceAll(files)
	}
	for _, at := range places {
		breaches = append(breaches, Breach{at, "a password is stored in plain text", remedy, true})
	}
	if len(breaches) > 0 || h.hashes {
		return breaches
	}
	for _, c := range columns {
		if c.stored && isPassword(c.name) && ofPeople.MatchString(c.owner) {
			breaches = append(breaches, Breach{c.Place, "the column " + c.name + " is stored, and nothing in the tree hashes a password", remedy, false})
		}
	}
	return breaches
}
