package invariant

import (
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/proofloop/proofloop/internal/source"
	"github.com/proofloop/proofloop/internal/surface"
	"github.com/proofloop/proofloop/internal/syntax"
)

// column is a field of a table, a model or a struct.
type column struct {
	surface.Place
	owner, name string
	float       bool
	stored      bool // a database has it
}

var (
	sqlComment = regexp.MustCompile(`--.*|//.*|/\*(?s:.*?)\*/`)
	table      = regexp.MustCompile("(?i)\\b(?:create table(?: if not exists)?|alter table(?: only| if exists)?) +[\\w.\"`]*?(\\w+)[\"`]?[\\s(][^;]*|(?m:^model +(\\w+) *\\{[^}]*)")
	sqlColumn  = regexp.MustCompile("(?im)(?:(?:^|,)\\s*(add|alter|modify|drop)\\b(?: column)?(?: if (?:not )?exists)?|^|[,(])\\s*[\"`\\[]?(\\w+)[\"`\\]]?(?:[ \t]+(?:(?:set data )?type +)?(\\w+))?")
	floatType  = regexp.MustCompile(`(?i)^(float\d*|double( ?precision)?|real|(Null|Positive|NonNegative|Strict|con)Float(64)?|FloatField)$`)
	ormField   = regexp.MustCompile(`^(Column|mapped_column|(Char|Text|String)Field|DataTypes|Sequelize|Schema|define)$`)
	// history is what has been run already. The models say what a table now is.
	history = regexp.MustCompile(`(^|/)(migrations?|alembic)/`)
)

func matters(name string) bool { return isPassword(name) || endsInMoney(name) }

func columnsOf(t surface.Tree, files []syntax.File) (columns []column) {
	for _, name := range t.Paths() {
		if extension := path.Ext(name); surface.IsProduct(name) && (extension == ".sql" && !strings.Contains(name, "down") || extension == ".prisma") {
			columns = withTables(columns, t.Text(name), surface.Place{File: name, Line: 1})
		}
	}
	for _, file := range files {
		for n := range syntax.Walk(file.Body...) {
			switch at := (surface.Place{File: file.Path, Line: n.Line}); {
			case n.Kind == syntax.String && strings.Contains(strings.ToLower(n.Text), " table "):
				columns = withTables(columns, n.Text, at)
			case history.MatchString(file.Path):
			case n.Kind == syntax.Class:
				columns = append(columns, members(file, n)...)
			case n.Kind == syntax.Call && file.Language != source.Go:
				columns = append(columns, modelOf(file, n)...)
			}
		}
	}
	return columns
}

// withTables adds the columns in SQL or in a schema of Prisma's, each in the place of any that it alters.
func withTables(columns []column, text string, from surface.Place) []column {
	text = sqlComment.ReplaceAllStringFunc(text, func(comment string) string { return strings.Repeat("\n", strings.Count(comment, "\n")) })
	counted := 0
	for _, statement := range table.FindAllStringSubmatchIndex(text, -1) {
		owner, start := string(table.ExpandString(nil, "$1$2", text, statement)), max(statement[3], statement[5])
		body := text[start:statement[1]]
		for _, m := range sqlColumn.FindAllStringSubmatchIndex(body, -1) {
			from.Line, counted = from.Line+strings.Count(text[counted:start+m[4]], "\n"), start+m[4]
			part := func(template string) string { return string(sqlColumn.ExpandString(nil, template, body, m)) }
			c, verb := column{from, owner, part("$2"), floatType.MatchString(part("$3")), true}, strings.ToLower(part("$1"))
			if !matters(c.name) || verb == "alter" && !strings.Contains(strings.ToLower(part("$0")), "type") {
				continue
			}
			if verb != "" {
				columns = slices.DeleteFunc(columns, func(old column) bool { return old.owner == owner && old.name == c.name })
			}
			if verb != "drop" && part("$3") != "" {
				columns = append(columns, c)
			}
		}
	}
	return columns
}

// says reports whether a declaration has a name or a string of a kind in it, outside any function.
func says(kind *regexp.Regexp, nodes ...*syntax.Node) bool {
	for n := range syntax.Walk(nodes...) {
		if n.Kind == syntax.Func {
			return false
		} else if kind.MatchString(n.Text) {
			return true
		}
	}
	return false
}

var exactType = regexp.MustCompile(`(?i)^(decimal|numeric|condecimal|DecimalField|int|Integer)$`)

func members(file syntax.File, class *syntax.Node) (columns []column) {
	for _, member := range class.Args {
		if member.Kind == syntax.Assign && matters(member.Label()) {
			parts := slices.Concat([]*syntax.Node{member.Type}, member.Args, member.Decorators)
			columns = append(columns, column{
				surface.Place{File: file.Path, Line: member.Line}, class.Text, member.Label(),
				says(floatType, parts...) && !says(exactType, parts...), says(ormField, parts...),
			})
		}
	}
	return columns
}

// modelOf reads a table that a call defines, or one column of it.
func modelOf(file syntax.File, call *syntax.Node) (columns []column) {
	named := len(call.Args) > 0 && call.Args[0].Kind == syntax.String
	switch label := call.Label(); {
	case named && matters(call.Args[0].Text) && (label == "Column" || call.Of.Kind == syntax.Field && floatType.MatchString(label) && file.Language == source.JavaScript): // as in Knex's table.float("price")
		return []column{{surface.Place{File: file.Path, Line: call.Line}, "", call.Args[0].Text, says(floatType, call), true}}
	case slices.Contains([]string{"define", "init", "Schema", "pgTable", "sqliteTable", "mysqlTable"}, label):
		owner := path.Base(file.Path)
		for _, arg := range call.Args {
			for _, field := range arg.Args {
				if matters(field.Key) {
					columns = append(columns, column{surface.Place{File: file.Path, Line: field.Line}, owner, field.Key, says(floatType, field), true})
				}
			}
		}
	}
	return columns
}
