package boundary

import (
	"cmp"
	"context"
	"regexp"
	"strings"

	"github.com/proofloop/proofloop/internal/golden"
	"github.com/proofloop/proofloop/internal/plan"
	"github.com/proofloop/proofloop/internal/text"
	"github.com/proofloop/proofloop/sandbox"
)

// sqliteClient prints the rows of the query on stdin, from the file $1. With -I, no module of the tree's is imported.
const sqliteClient = `[ -f "$1" ] || { echo "there is no file $1"; exit 1; }
if python3 -I -c 'import sqlite3' 2>/dev/null; then exec python3 -I -X utf8 -c '
import sqlite3, sys
database = sqlite3.connect(sys.argv[1])
database.text_factory = lambda text: text.decode(errors="surrogateescape")
database.execute("PRAGMA query_only = 1")
rows = database.execute(sys.stdin.read())
print(*(column[0] for column in rows.description or ()), sep=", ")
for row in rows:
    print(*("NULL" if value is None else repr(value) for value in row), sep=", ")
' "$1"; fi
command -v sqlite3 >/dev/null || { echo "the image has neither python3 nor sqlite3"; exit 1; }
exec sqlite3 -init /dev/null -bail -readonly -header -quote "$1"`

// serviceClient logs in as the variables of PostgreSQL's, MariaDB's and MySQL's own images say.
const serviceClient = `if command -v psql >/dev/null; then
	export PGUSER="${PGUSER:-${POSTGRES_USER:-postgres}}" PGPASSWORD="${PGPASSWORD:-$POSTGRES_PASSWORD}" PGHOST=127.0.0.1
	exec psql --no-psqlrc --no-password --quiet --csv --pset=null=NULL --set=ON_ERROR_STOP=1 --set=VERBOSITY=terse --dbname="${PGDATABASE:-${POSTGRES_DB:-$PGUSER}}"
fi
client=$(command -v mariadb || command -v mysql) || { echo "the service has no psql, mariadb or mysql: give the boundary a client"; exit 1; }
export MYSQL_PWD="${MARIADB_ROOT_PASSWORD:-$MYSQL_ROOT_PASSWORD}"
exec "$client" --user=root --batch ${MARIADB_DATABASE:-$MYSQL_DATABASE}`

func (t taker) rows(ctx context.Context, b plan.Boundary) (_ []golden.Part, err error) {
	q, exit := b.Query, sandbox.Exit{}
	command := sandbox.Command{Stdin: []byte(q.Text + "\n"), Timeout: b.Timeout, Keep: maxBytes}
	if q.Service == "" {
		command.Script, command.Args, command.Dir = sqliteClient, []string{q.SQLite}, b.Dir
		exit, err = t.w.Run(ctx, command)
	} else {
		command.Script = cmp.Or(q.Client, serviceClient)
		exit, err = t.w.RunIn(ctx, q.Service, command)
	}
	if err = cmp.Or(err, finished("its query", exit, b.Timeout)); err != nil {
		return nil, err
	} else if exit.Code != 0 {
		return nil, failure("its query failed: " + text.LastLine(string(exit.Output), 160))
	}
	return []golden.Part{{Name: "the rows", Data: exit.Output, Unordered: unordered(q.Text)}}, nil
}

var (
	// unparsed matches SQL's strings, quoted names and comments.
	unparsed = regexp.MustCompile(`(?s)'[^']*'|"[^"]*"|` + "`[^`]*`" + `|--[^\n]*|/\*.*?\*/`)
	inner    = regexp.MustCompile(`\([^()]*\)`)
	selects  = regexp.MustCompile(`(?i)^\s*(select|with|table)\b`)
	orders   = regexp.MustCompile(`(?i)\border\s+by\b`)
)

// unordered reports whether a query is SQL that leaves the order of its rows to the database. An ORDER BY
// in a subquery or a window does not order them.
func unordered(query string) bool {
	query = unparsed.ReplaceAllString(query, " ")
	for inner.MatchString(query) {
		query = inner.ReplaceAllString(query, " ")
	}
	last := strings.TrimRight(query, "; \t\r\n")
	return selects.MatchString(last[strings.LastIndexByte(last, ';')+1:]) && !orders.MatchString(query)
}
