package surface

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"github.com/proofloop/proofloop/internal/source"
	"github.com/proofloop/proofloop/internal/syntax"
)

// Command is a subcommand of one of the tree's programs.
type Command struct {
	// Words follow the program's name: "remote", "add". One that is computed is a Hole.
	Words []string
	Place
	// Detached means that nothing was seen to add it to a program. It may be the program itself.
	Detached bool
}

type command struct {
	names  []string // with its aliases
	parent *command // nil: it is a program, or is detached
	at     Place
	guess  *syntax.Node
}

var (
	commandLibraries = regexp.MustCompile(`^(argparse|(rich_|async)?click|typer|cyclopts|commander|@commander-js/.*|yargs|cac|sade|github\.com/(spf13/cobra|urfave/cli|alecthomas/kingpin))($|[./])`)
	commandName      = regexp.MustCompile(`^[a-zA-Z][\w:.-]*$`)
	clickSuffix      = regexp.MustCompile(`-(command|cmd|group|grp)$`)
	djangoCommand    = regexp.MustCompile(`(^|/)management/commands/([a-zA-Z]\w*)\.py$`)
)

// newCommand takes usages, such as "add <name>", of which the first word counts.
func (m *machine) newCommand(at Place, usages ...string) *command {
	c := &command{at: at, guess: m.guess}
	c.alias(usages...)
	m.commands, m.effects = append(m.commands, c), m.effects+1
	return c
}

func (c *command) alias(usages ...string) {
	for _, usage := range usages {
		if words := strings.Fields(usage); len(words) > 0 {
			c.names = append(c.names, words[0])
		}
	}
}

func commandOf(v *value) *command {
	if v.command == nil {
		v.command = &command{}
	}
	return v.command
}

// adopt puts a command under the receiver, with another name if one is given.
func (m *machine) adopt(c call, child, name *value) {
	if child.command == nil && child.kind == unknown && child.pkg == "" {
		name = &value{}
	}
	adopted := commandOf(child)
	if adopted.at.File == "" {
		adopted.at, m.commands = c.at, append(m.commands, adopted)
	}
	if adopted.parent, m.effects = commandOf(c.on), m.effects+1; name.spelled() != "" {
		adopted.names = []string{name.spelled()}
	}
}

// commandLiteral reads a struct of cobra's or urfave/cli's.
func (m *machine) commandLiteral(at Place, v *value) {
	if !commandLibraries.MatchString(v.pkg) || v.name != "Command" && v.name != "App" {
		return
	}
	v.command = m.newCommand(at, append([]string{cmp.Or(v.fields["Use"], v.field("Name")).spelled()}, v.field("Aliases").texts()...)...)
	for _, child := range slices.Concat(v.field("Commands").items, v.field("Subcommands").items) {
		m.adopt(call{on: v, at: at}, child, textValue(""))
	}
}

// commandCall does what the libraries for command lines do.
func (m *machine) commandCall(c call) *value {
	first := c.arg(0, "name")
	switch ours := c.on.command != nil || commandLibraries.MatchString(c.pkg) || c.on.name == "cli" && c.on.from != nil; {
	case c.is("add_parser"):
		return m.subcommand(c, append([]string{first.spelled()}, c.option("aliases").texts()...)...)
	case c.is("AddCommand", "addCommand"):
		for _, child := range c.items {
			if len(child.keys) == 0 || child.command != nil { // or else it is options
				m.adopt(c, child, textValue(""))
			}
		}
	case !ours && c.on.name != "yargs":
		return nil
	case c.is("add_command", "add_typer"):
		m.adopt(c, c.arg(0), c.arg(1, "name"))
	case c.is("ArgumentParser") && c.on.command == nil:
		return &value{pkg: c.pkg, command: m.newCommand(c.at, c.arg(0, "prog").texts()...)}
	case c.is("Typer", "Group", "Command", "createCommand") && c.on.command == nil && !c.in.speaks(source.Go):
		return &value{pkg: c.pkg, command: m.newCommand(c.at, first.texts()...)}
	case c.is("command", "group") && c.in.speaks(source.Python):
		return m.commandDecorator(c, first)
	case c.is("command", "commands", "Command"):
		return m.scriptCommand(c, c.arg(0))
	case c.is("commandDir"):
		m.subcommand(c, Hole)
	case c.is("add_argument") && !isText(first, "-"):
		for _, choice := range c.option("choices").texts() {
			m.subcommand(c, choice)
		}
		return &value{}
	case c.is("name") && c.on.command != nil:
		c.on.command.names = first.texts()
	case c.is("alias", "aliases") && len(c.items) == 1:
		commandOf(c.on).alias(first.texts()...)
	case c.is("add_subparsers"), c.in.speaks(source.JavaScript) && c.on.command != nil && !c.is("parse", "opts"):
	default:
		return nil
	}
	return c.on
}

func (m *machine) subcommand(c call, usages ...string) *value {
	child := &value{pkg: c.pkg, command: m.newCommand(c.at, usages...)}
	child.command.parent = commandOf(c.on)
	return child
}

// commandDecorator is click's or Typer's, with or without its brackets.
func (m *machine) commandDecorator(c call, first *value) *value {
	declare := func(f *value) {
		names := []string{first.spelled()}
		if f.kind == function && (first == f || names[0] == "") {
			dashed := strings.ToLower(strings.ReplaceAll(f.node.Text, "_", "-"))
			names = []string{dashed, clickSuffix.ReplaceAllString(dashed, "")}
		}
		f.command = m.newCommand(c.at, names...)
		if c.on.from != nil || c.on.command != nil || c.on.args != nil || c.on.typed { // and so is not the library itself
			f.command.parent = commandOf(c.on)
		}
	}
	if first.kind == function {
		declare(first)
		return first
	}
	return &value{decorates: declare}
}

// scriptCommand is commander's, which gives the new command, or yargs's, which gives the old.
func (m *machine) scriptCommand(c call, first *value) *value {
	if len(first.texts()) == 0 && first.kind == object { // modules of yargs's
		for _, module := range first.elements() {
			usage := module.field("command")
			m.invoke(module.field("builder"), m.subcommand(c, slices.Concat([]string{usage.elements()[0].spelled()}, usage.texts(), module.field("aliases").texts())...))
		}
		return c.on
	}
	child := m.subcommand(c, append([]string{first.elements()[0].spelled()}, first.texts()...)...)
	if strings.HasPrefix(c.pkg, "yargs") || c.on.name == "yargs" {
		m.invoke(c.arg(2), child)
		return c.on
	} else if strings.HasPrefix(c.pkg, "sade") || strings.Contains(c.pkg, "commander") && c.arg(1).text != "" {
		return c.on
	}
	return child
}

func (m *machine) djangoCommands() {
	for _, file := range m.files {
		if parts := djangoCommand.FindStringSubmatch(file.Path); parts != nil && m.load(file.Path).own("Command") != nil {
			m.newCommand(Place{file.Path, 1}, parts[2]).parent = &command{}
		}
	}
}

func (m *machine) commandList() (all []Command) {
	for _, c := range m.commands {
		if m.superseded(c.guess) || len(c.names) == 0 {
			continue
		}
		paths := [][]string{nil}
		for level, i := c, 0; level != nil && (level == c || level.parent != nil) && i < maxChain; level, i = level.parent, i+1 {
			var longer [][]string
			for _, name := range slices.Compact(slices.Clone(level.names)) {
				for _, rest := range paths[:min(len(paths), maxPaths)] {
					longer = append(longer, append([]string{name}, rest...))
				}
			}
			if longer != nil { // a group with no name adds its commands to its parent's
				paths = longer
			}
		}
		for _, words := range paths {
			all = append(all, Command{words, c.at, c.parent == nil})
		}
	}
	return all
}
