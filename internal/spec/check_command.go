package spec

import (
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/proofloop/proofloop/internal/surface"
	"github.com/proofloop/proofloop/internal/syntax"
	"github.com/proofloop/proofloop/internal/text"
)

var (
	// wellKnown are programs that are nobody's project here.
	wellKnown = regexp.MustCompile(`^(cd|ls|cp|mv|rm|cat|echo|export|set|source|mkdir|touch|chmod|ln|tar|grep|sed|jq|open|env|kill|tail|head|less|wc|sort|xargs|tee|` +
		`git|gh|curl|wget|http|ssh|openssl|docker|docker-compose|podman|kubectl|helm|terraform|heroku|aws|gcloud|systemctl|apt|apt-get|brew|yum|dnf|apk|` +
		`go|gofmt|golangci-lint|air|swag|cargo|java|mvn|gradle|ruby|bundle|php|composer|dotnet|deno|bun|nvm|tsc|jest|vitest|eslint|prettier|nodemon|pm2|prisma|knex|next|nest|nx|vite|` +
		`pip[\dx]?|uvx?|poetry|pipenv|pdm|conda|venv|virtualenv|pytest|unittest|tox|nox|ruff|black|mypy|coverage|pre-commit|uvicorn|gunicorn|celery|alembic|fastapi|http\.server|` +
		`psql|createdb|mysql|sqlite3|mongod?|redis-(cli|server))$`)
	// extensible are those to which a project adds commands, beside their own.
	extensible   = regexp.MustCompile(`^(flask|django-admin|manage)$`)
	toolCommands = regexp.MustCompile(`^(i|install|ci|add|remove|uninstall|update|upgrade|up|init|create|link|publish|pack|audit|outdated|exec|dlx|global|version|login|config|cache|info|list|ls|why|` +
		`workspaces?|set|run|rebuild|prune|dedupe|help|runserver|migrate|makemigrations|createsuperuser|collectstatic|shell|routes|db|check|loaddata|dumpdata|startapp|startproject|flush|test)$`)
	notInTree = regexp.MustCompile(`(?i)(^|/)(dist|build|out|target|bin|\.?venv|node_modules|path/to|(your|my|some|example)[\w-]*(\.\w+)?|(script|file|foo)\.\w+)(/|$)|^/|\.\./|@`)
)

// commands holds claims to a tree's programs.
type commands struct {
	*Code
	spec Spec
	// dispatching are the programs, as the spec calls them, that were seen to have a subcommand that it names.
	dispatching map[string]bool
	variants    map[string]int // how many uses with a subcommand it shows of each
}

func (c *Code) commandsOf(s Spec) commands {
	all := commands{c, s, map[string]bool{}, map[string]int{}}
	for _, claim := range s.Claims {
		if name, words := split(claim); claim.Kind == Command && len(words) > 0 {
			all.variants[name]++
			if all.command(words[:1]) != nil {
				all.dispatching[name] = true
			}
		}
	}
	return all
}

// split gives what is run, and the words after it.
func split(claim Claim) (name string, words []string) {
	at := 0
	if l := launcherOf(claim.Words); l != nil {
		at = min(len(l.words), len(claim.Words)-1)
	}
	return claim.Words[at], claim.Words[at+1:]
}

func (c commands) check(claim Claim) Result {
	name, words := split(claim)
	runs := ""
	if l := launcherOf(claim.Words); l != nil {
		runs = l.runs
	} else if strings.HasPrefix(name, "./") && slices.Contains([]string{".sh", ".py", ".js"}, path.Ext(name)) {
		runs = aFile
	} else if strings.Contains(name, "/") && path.Ext(name) != "" { // a file that is merely named
		return Result{}
	}
	var r Result
	switch base := strings.TrimSuffix(path.Base(name), ".py"); {
	case runs == aScript:
		return c.script(claim, name)
	case runs == aTarget:
		return c.target(name)
	case extensible.MatchString(base):
		return c.extension(claim, words)
	case runs == aFile:
		r = c.file(name)
	default:
		if r = c.program(claim, base); r.State != Found {
			return c.unlessCommand(claim, r)
		}
	}
	if r.State != Found || len(words) == 0 {
		return r
	}
	return c.subcommand(claim, name, words, r)
}

func (c commands) program(claim Claim, name string) Result {
	name = name[strings.LastIndexByte(name, '.')+1:]
	for _, e := range c.programs {
		if e.Name == name || strings.ReplaceAll(e.Name, "_", "-") == name || claim.Words[0] != name && path.Base(path.Dir(e.File)) == name {
			return found(surface.Place{File: e.File})
		}
	}
	for _, command := range c.Commands {
		if command.Detached && command.Words[0] == name && len(claim.Words) > 1 && c.dispatching[claim.Words[0]] {
			return found(command.Place)
		}
	}
	if at := slices.IndexFunc(c.Unread, func(file string) bool { return path.Base(file) == name }); at >= 0 {
		return found(surface.Place{File: c.Unread[at]})
	}
	titled := slices.Contains(strings.FieldsFunc(c.spec.title, func(r rune) bool { return strings.ContainsRune(" `:,", r) }), name) && c.variants[claim.Words[0]] > 0
	if wellKnown.MatchString(name) || !claim.Listed && !titled || claim.Example && !titled && c.variants[claim.Words[0]] < 2 {
		return Result{}
	}
	return missing("there is no program or command %s", name)
}

// unlessCommand tries a claim whose program was not found as a command alone, or as one of a program with another name.
func (c commands) unlessCommand(claim Claim, r Result) Result {
	if !claim.Listed && r.State == Foreign || wellKnown.MatchString(claim.Words[0]) {
		return r
	}
	if !claim.Example && c.command(claim.Words[:1]) != nil {
		return c.subcommand(claim, "", claim.Words, r)
	}
	for _, command := range c.Commands {
		if len(claim.Words) == 1 && command.Words[len(command.Words)-1] == claim.Words[0] && !command.Detached {
			return found(command.Place)
		}
	}
	if name, words := split(claim); r.State == Missing && len(words) > 0 && c.dispatching[name] {
		if r = c.subcommand(claim, name, words, r); r.State == Found {
			return unsure(r.At, "the subcommand is there, and nothing gives its program the name %s", name)
		}
	}
	return r
}

func (c commands) command(words []string) *surface.Command {
	at := slices.IndexFunc(c.Commands, func(command surface.Command) bool { return !command.Detached && slices.Equal(command.Words, words) })
	if at < 0 {
		return nil
	}
	return &c.Commands[at]
}

// subcommand follows words for as long as there are commands under them. The rest are arguments.
func (c commands) subcommand(claim Claim, name string, words []string, r Result) Result {
	for depth := range words {
		if command := c.command(words[:depth+1]); command != nil {
			r = found(command.Place)
			continue
		}
		var siblings []string
		for _, command := range c.Commands {
			switch under := len(command.Words) == depth+1 && slices.Equal(command.Words[:depth], words[:depth]); {
			case command.Detached && command.Words[0] == words[depth]:
				return unsure(command.Place, "nothing was seen to add %s to a program", words[depth])
			case under && !command.Detached && strings.Contains(command.Words[depth], surface.Hole):
				return unsure(command.Place, "a command whose name is computed may be it")
			case under && !command.Detached:
				siblings = append(siblings, command.Words[depth])
			}
		}
		switch slices.Sort(siblings); {
		case words[depth] == "help", words[depth] == "completion" && len(siblings) > 0: // which libraries add
		case len(siblings) > 0 && (depth > 0 || c.dispatching[name] || claim.Listed || len(c.programs) == 1):
			return missing("there is no subcommand %s, only %s", words[depth], text.List(slices.Compact(siblings), 8))
		case depth == 0 && claim.Listed && (!claim.Example || c.variants[name] > 1):
			return c.byWord(words[0])
		}
		break
	}
	return r
}

// byWord is for a program with no subcommands that can be seen.
func (c commands) byWord(word string) Result {
	for _, file := range c.Files {
		for n := range syntax.Walk(file.Body...) {
			if n.Key == word || n.Kind == syntax.String && n.Text == word {
				return unsure(surface.Place{File: file.Path, Line: n.Line}, "the program's way of choosing a subcommand cannot be followed")
			}
		}
	}
	return missing("there is no subcommand %s", word)
}

func (c commands) extension(claim Claim, words []string) Result {
	switch {
	case len(words) > 0 && c.command(words[:1]) != nil:
		return c.subcommand(claim, "", words, Result{})
	case len(words) > 0 && claim.Listed && !claim.Example && !toolCommands.MatchString(words[0]):
		return missing("the project adds no command %s", words[0])
	default:
		return Result{}
	}
}
