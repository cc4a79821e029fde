package postgres

import (
	"bufio"
	"cmp"
	"fmt"
	"io"
	"slices"
	"strings"

	"uhoh/dbguard/internal/engine"
	"uhoh/dbguard/internal/rows"
	"uhoh/schemas"
)

// step is a statement, with the rows to feed it if it is a COPY.
type step struct {
	sql  string
	rows rows.Stream
}

// builder writes the statements of a recovery, for a session or a script alike.
type builder struct {
	*schemas.Migration
	work  *engine.Work
	steps []step
}

func (b *builder) add(format string, args ...any) {
	b.steps = append(b.steps, step{sql: fmt.Sprintf(format, args...)})
}

func script(work *engine.Work) []step {
	b := &builder{Migration: work.Schema, work: work}
	b.add("SET LOCAL check_function_bodies = off; SET LOCAL client_min_messages = error")
	for _, o := range b.Drop {
		b.drop(o)
	}
	early, late := b.split()
	for _, o := range early {
		b.create(o)
	}
	for _, c := range work.Counters {
		if !b.Creates(c.Object) {
			b.setCounter(c)
		}
	}
	b.writeRows()
	for _, o := range late {
		b.create(o)
	}
	b.regrantColumns()
	return b.steps
}

// drop leaves out what goes with its whole anyway. Parts that reach outside
// their table go first, which unties tables that refer to each other.
func (b *builder) drop(o *schemas.Object) {
	reachesOut := slices.ContainsFunc(o.Needs, func(id schemas.ID) bool { return b.From.Root(id) != b.From.Root(o.ID) })
	attaches := o.Kind == kindPartition || o.Kind == schemas.KindIdentity
	if o.Drop != "" && (!b.Drops(o.Of) || reachesOut && !attaches) {
		b.runFor(o, o.Drop)
	}
}

// split tells what the rows need from what is cheaper, or only possible, after them.
func (b *builder) split() (early, late []*schemas.Object) {
	isLate := map[schemas.ID]bool{}
	var views []*schemas.Object
	for _, o := range b.Create {
		isLate[o.ID] = stage(o.Kind) >= lateStage ||
			o.Kind == schemas.KindNotNull && !b.Creates(b.To.Root(o.ID)) ||
			o.Kind == kindDomainCheck && strings.HasSuffix(o.Definition, " NOT VALID") ||
			slices.ContainsFunc(o.Requires(), func(id schemas.ID) bool { return isLate[id] })
		switch {
		case o.Kind == kindContents:
			views = append(views, o)
		case isLate[o.ID]:
			late = append(late, o)
		default:
			early = append(early, o)
		}
	}
	if len(views) > 1 {
		// A materialized view is filled after those that it reads.
		order := b.To.Sorted(b.To.Objects())
		position := func(o *schemas.Object) int { return slices.Index(order, b.To.Get(o.Of)) }
		slices.SortFunc(views, func(x, y *schemas.Object) int { return cmp.Compare(position(x), position(y)) })
	}
	return early, append(late, views...)
}

func (b *builder) create(o *schemas.Object) {
	switch {
	case o.Column != nil, o.Kind == schemas.KindDatabase, o.Kind == schemas.KindNotNull && o.Context == "inherited":
	case o.Layout != nil:
		var columns []string
		for _, name := range o.Layout.Columns {
			if column := b.To.Get(o.Part(schemas.KindColumn, name)); column.Context != "inherited" {
				columns = append(columns, "\n\t"+restate(column))
			}
		}
		b.add("%s%s\n%s", o.Context, strings.Join(columns, ","), o.Definition[len(o.Context):])
	case o.Alter != "" && !b.Creates(o.ID):
		b.add("%s", o.Alter)
	default:
		b.runFor(o, restate(o))
	}
	if strings.HasPrefix(string(o.Kind), ownerPrefix) && b.Creates(o.Of) {
		b.revokeDefaults(o, o.Roles[0])
	} else if owner := b.To.Get(schemas.ID{Kind: ownerPrefix + schemas.KindTable, Schema: o.Schema, Name: o.Table}); owner != nil && o.Kind == schemas.KindIdentity {
		b.revokeDefaults(o, owner.Roles[0])
	}
	// A new counter is set before any row can draw a default from it.
	for _, c := range b.work.Counters {
		if c.Object == o.ID && b.Creates(o.ID) {
			b.setCounter(c)
		}
	}
}

// runFor adds one of an object's statements. A login that may not set an owner
// or a grant still gets the data back; verifying names what is missing.
func (b *builder) runFor(o *schemas.Object, sql string) {
	if o.Kind == kindSetting || o.Kind == kindDatabaseOwner {
		b.ifAllowed("format('ALTER DATABASE %I ', current_database()) || " + literal(sql))
	} else if len(o.Roles) > 0 && o.Kind != "policy" {
		b.ifAllowed(literal(sql))
	} else {
		b.add("%s", sql)
	}
}

// ifAllowed runs the SQL that expression yields, unless the login lacks the right.
func (b *builder) ifAllowed(expression string) {
	b.add("DO %s", literal("BEGIN EXECUTE "+expression+"; EXCEPTION WHEN insufficient_privilege THEN NULL; END"))
}

// revokeDefaults takes back what default privileges have just given away on a
// new object, which the Context of made names. Its own grants follow.
func (b *builder) revokeDefaults(made *schemas.Object, owner string) {
	word, _, _ := strings.Cut(made.Context, " ")
	class := cmp.Or(map[string]string{"PROCEDURE": "FUNCTION", "DOMAIN": "TYPE"}[word], word) + "S "
	var roles []string
	for _, o := range b.From.Objects() {
		role, applies := strings.CutPrefix(o.Context, class)
		usual := role == quote(owner) || role == "PUBLIC" && (class == "FUNCTIONS " || class == "TYPES ")
		if o.Kind == kindDefaultGrant && applies && !usual && (o.Schema == "" || o.Schema == made.Schema) && !slices.Contains(roles, role) {
			roles = append(roles, role)
		}
	}
	if roles != nil {
		b.add("REVOKE ALL ON %s FROM %s", made.Context, strings.Join(roles, ", "))
	}
}

// regrantColumns repeats the grants on columns that a REVOKE on their table has taken along.
func (b *builder) regrantColumns() {
	revoked := map[schemas.ID]bool{}
	for _, o := range slices.Concat(b.Drop, b.Create) {
		if strings.HasPrefix(string(o.Kind), grantPrefix) && !b.Creates(o.Of) {
			revoked[o.Of] = true
		}
	}
	for _, o := range b.To.Objects() {
		if o.Kind == grantPrefix+schemas.KindColumn && revoked[b.To.Root(o.ID)] {
			b.runFor(o, o.Definition)
		}
	}
}

// setCounter restarts the sequence first, which makes the setval one that a rollback undoes.
func (b *builder) setCounter(c engine.Counter) {
	if !b.Creates(c.Object) {
		b.ifAllowed(literal("ALTER SEQUENCE " + c.Name + " RESTART"))
	}
	b.add("SELECT pg_catalog.setval(%s, %s, %t)", literal(c.Name), c.Value, c.Used)
}

func writeRows(w *bufio.Writer, each rows.Stream) error {
	return each(func(row rows.Row) error {
		_, _ = w.Write(row) // the writer's errors stick
		return w.WriteByte('\n')
	})
}

func (*database) Export(out io.Writer, work *engine.Work) error {
	w := bufio.NewWriter(out)
	fmt.Fprintf(w, "\\set ON_ERROR_STOP on\nBEGIN;\nSET LOCAL client_encoding = 'UTF8';\n%s;\n", textSettings)
	for _, s := range script(work) {
		fmt.Fprintf(w, "%s;\n", s.sql)
		if s.rows != nil {
			if err := writeRows(w, s.rows); err != nil {
				return err
			}
			fmt.Fprint(w, "\\.\n")
		}
	}
	fmt.Fprint(w, "COMMIT;\n")
	return w.Flush()
}
