package spec

import (
	"regexp"
	"slices"
	"strings"

	"github.com/proofloop/proofloop/internal/surface"
)

const (
	verb = `GET|POST|PUT|PATCH|DELETE|HEAD|OPTIONS`
	// address is a path, with the host or the variable that may stand before it.
	address = `(https?://[^/\s` + "`" + `]+|localhost(?::\d+)?|127\.0\.0\.1(?::\d+)?|\{\{\w+\}\}|\$\{?\w+\}?|[A-Z]+_[A-Z_]+)?(/[\w\-.~%:{}<>\[\]*$@/]*)`
)

var (
	verbs       = regexp.MustCompile(`\b(` + verb + `)\b`)
	methodPath  = regexp.MustCompile(`\b((?:(?:` + verb + ")\\b[`\\]]*(?:[ ,/|&]|or |and )*[`\\[]?)*(?:" + verb + "))\\b[ `:|,\"'\\[\\]–—-]*" + address)
	pathMethod  = regexp.MustCompile("(?:^|\\| )`?" + address + "`?(?: \\|| [-–—(]|:) ?`?((?:(?:" + verb + ")\\b[ ,/`]*)+)(?:\\||\\)|$)")
	barePath    = regexp.MustCompile("(?:^|[ `])" + address)
	lowerMethod = regexp.MustCompile("(?i)(?:^|\\| |`)(" + verb + ")`?(?: \\|)? `?/")
	moreVerbs   = regexp.MustCompile("^/`?(" + verb + `)\b`)
	verbsAlone  = regexp.MustCompile("^((?:`?(?:" + verb + ")\\b`?[ ,]*)+)($|[:|(–—-]| [a-zA-Z])")
	pathAlone   = regexp.MustCompile("^`?" + address + "`?:?$")
	curlTarget  = regexp.MustCompile(`[\s"'=]` + address)
	curlMethod  = regexp.MustCompile(`(?:-X|--request)[ =]*["']?(\w+)`)
	curlBody    = regexp.MustCompile(`\s(-d|--data[\w-]*|-F|--form|--json)\b`)
	curlSent    = regexp.MustCompile(`\s(-[dFHe]|--data[\w-]*|--form|--json|--header|--referer)[ =]*('[^']*'|"(\\.|[^"\\])*"|\S+)`) // where an address is not the target
	curlGet     = regexp.MustCompile(`\s(-G|--get)\b`)
	hostHeader  = regexp.MustCompile(`(?mi)^host: *(\S+)`)
	ownHost     = regexp.MustCompile(`^(https?://)?(localhost|127\.0\.0\.1|0\.0\.0\.0|\[::1\]|[\w.-]*\bexample\.(com|org)|[<{$].*|[A-Z_]+)(:\S+)?$|^$`)
	baseAddress = regexp.MustCompile("(?i)(?:\\bbase[ _-]?(?:url|path|uri)|\\bprefix(?:ed)?|\\b(?:mounted|served|live|are|is) (?:at|under)|\\brelative to|\\b(?:routes|endpoints|paths|API) under)\\b[^/`]{0,30}?[ `]+" + address)
	baseHeading = regexp.MustCompile(`(?i)^\W*base[ _-]?(url|path|uri)\W*$`)

	routesSection = regexp.MustCompile(`(?i)\b(endpoints?|routes?|api|paths?|urls?)\b`)
	routeBefore   = regexp.MustCompile("(?i)\\b(endpoints?|routes?|serves?|exposes?)( (at|for|is|are|an?|the))?[ :`]*$")
	routeAfter    = regexp.MustCompile("(?i)^`? ?(endpoints?|routes?|returns|responds|answers|lists)\\b")
	otherProtocol = regexp.MustCompile(`(?i)\b(grpc|mqtt|slash|bot)\b`)
	notARoute     = regexp.MustCompile(`^/(etc|usr|var|tmp|home|opt|bin|dev|proc|root|mnt|src|app|workspace|path/to|Users)(/|$)|\.(go|py|[jt]sx?|md|ya?ml|toml|env|db|log|conf|sh)$|\.\.\.|\*`)
	logLine       = regexp.MustCompile(`^\S* +(HTTP/\S+ +)?(\d{3}\b.*\d ?[mµ]?s\b|404|-->)`)
)

// foreignHost reports whether a block is a request to somebody else's server.
func foreignHost(block string) bool {
	host := hostHeader.FindStringSubmatch(block)
	return host != nil && strings.Contains(host[1], ".") && !ownHost.MatchString(host[1])
}

// readBases notes the base paths that a passage gives, and returns the hosts that it calls the project's.
func (s *Spec) readBases(p passage) (hosts []string) {
	found := baseAddress.FindAllStringSubmatch(p.text, -1)
	if baseHeading.MatchString(p.section()) {
		found = barePath.FindAllStringSubmatch(p.text, 1)
	}
	for _, m := range found {
		if strings.Contains(strings.ToLower(m[0]+p.section()), "base") || ownHost.MatchString(m[1]) {
			s.addBase(trimmed(m[2]))
			hosts = append(hosts, m[1])
		}
	}
	return hosts
}

// trimmed is a path less its sentence's punctuation, and any optional part in brackets.
func trimmed(path string) string {
	path, _, _ = strings.Cut(path, "[/")
	if strings.Count(path, "[") != strings.Count(path, "]") {
		path = strings.TrimRight(path, "[]")
	}
	if strings.Count(path, "{") > strings.Count(path, "}") { // as in {?page}
		path = path[:strings.LastIndexByte(path, '{')]
	}
	return strings.TrimRight(path, ".:")
}

func endpointsIn(p passage, hosts []string) (claims []Claim) {
	code := p.language != ""
	if !strings.Contains(p.text, "/") {
		return methodsUnderPath(p)
	} else if code && !isShell(p.language) && p.language != "http" {
		return nil
	}
	text := p.text
	if p.entry {
		text = lowerMethod.ReplaceAllStringFunc(text, strings.ToUpper)
	}
	add := func(m mention, methods []string, host, path string) {
		if m.denied() || !ownHost.MatchString(host) && !slices.Contains(hosts, host) || strings.HasPrefix(path, "//") || strings.Contains(path, "/...") || moreVerbs.MatchString(path+m.after) {
			return
		}
		example := host != "" || exampleBefore.MatchString(m.before) || exampleBefore.MatchString(p.section()) || strings.Contains(m.after, "HTTP/1")
		for _, method := range methods {
			claims = append(claims, Claim{
				Kind: Endpoint, Words: []string{method, surface.Normal(trimmed(path))}, Line: p.line,
				Example: example, Listed: !example && (m.leads() || strings.HasSuffix(strings.TrimRight(m.before, " `"), "|")),
			})
		}
	}
	if at := strings.Index(text, "curl "); at >= 0 {
		if target := curlAddress(text[at:]); target != nil {
			add(p.mention(at, len(text)), []string{methodOfCurl(text[at:])}, target[1], target[2])
		}
		return claims
	}
	matches := methodPath.FindAllStringSubmatchIndex(text, -1)
	for _, at := range matches {
		if m := p.mention(at[0], at[1]); !code || m.leads() && !strings.HasPrefix(text, "#") && !logLine.MatchString(m.after) {
			add(m, verbs.FindAllString(text[at[2]:at[3]], -1), text[max(0, at[4]):max(0, at[5])], text[at[6]:at[7]])
		}
	}
	if m := pathMethod.FindStringSubmatch(text); m != nil && matches == nil {
		add(mention{}, verbs.FindAllString(m[3], -1), m[1], m[2])
	} else if matches == nil && !code {
		for _, at := range barePath.FindAllStringSubmatchIndex(text, -1) {
			m, path := p.mention(at[4], at[5]), trimmed(text[at[4]:at[5]])
			said := routeBefore.MatchString(m.before) || routeAfter.MatchString(m.after) || p.entry && !p.indented && m.leads() && routesSection.MatchString(strings.Join(p.under[max(0, len(p.under)-2):], " "))
			if said && at[2] < 0 && path != "/" && !notARoute.MatchString(path) && !p.in(otherProtocol) {
				add(m, []string{""}, "", path)
			}
		}
	}
	return claims
}

// methodsUnderPath reads an entry that names only methods, under a heading that is their path.
func methodsUnderPath(p passage) (claims []Claim) {
	methods, path := verbsAlone.FindStringSubmatch(p.text), pathAlone.FindStringSubmatch(p.section())
	if methods == nil || path == nil || !p.entry || p.mention(0, len(methods[1])).denied() {
		return nil
	} else if slices.IndexFunc(p.under, pathAlone.MatchString) < len(p.under)-1 { // it is only the end of a path
		return nil
	}
	for _, method := range verbs.FindAllString(methods[1], -1) {
		claims = append(claims, Claim{Kind: Endpoint, Words: []string{method, surface.Normal(trimmed(path[2]))}, Line: p.line, Listed: true})
	}
	return claims
}

func curlAddress(command string) []string {
	for _, m := range curlTarget.FindAllStringSubmatch(curlSent.ReplaceAllString(command, ""), -1) {
		if m[1] != "" {
			return m
		}
	}
	return nil
}

func methodOfCurl(command string) string {
	switch m := curlMethod.FindStringSubmatch(command); {
	case m != nil:
		return strings.ToUpper(m[1])
	case curlGet.MatchString(command):
		return "GET"
	case strings.Contains(command, " -I "), strings.Contains(command, " --head "):
		return "HEAD"
	case strings.Contains(command, " -T "):
		return "PUT"
	case curlBody.MatchString(command):
		return "POST"
	default:
		return "GET"
	}
}
