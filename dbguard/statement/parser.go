//go:build cgo && linux

package statement

import (
	"encoding/json"
	"slices"
	"strconv"
	"strings"

	// The module's root package would add a protobuf runtime, and its start-up time, to every command.
	"github.com/pganalyze/pg_query_go/v5/parser"
)

// postgresParser reads the statements that can destroy data with PostgreSQL's own grammar.
var postgresParser parseFunc = func(sql string) (findings, bool) {
	encoded, err := parser.ParseToJSON(sql)
	if err != nil {
		return findings{}, false
	}
	var parsed struct{ Stmts []struct{ Stmt node } }
	if err := json.Unmarshal([]byte(encoded), &parsed); err != nil {
		return findings{}, false
	}
	w := walker{sql: sql}
	for _, s := range parsed.Stmts {
		w.statement(s.Stmt)
	}
	return w.findings, !w.declined && w.kind != ""
}

// node has one field set, or none if its type is of no interest here.
type node struct {
	SelectStmt                                    *selectNode
	InsertStmt, UpdateStmt, DeleteStmt, MergeStmt *writeNode
	MergeWhenClause                               *mergeClause
	AlterTableStmt                                *alterNode
	AlterTableCmd                                 *struct {
		Subtype, Name, Behavior string
		MissingOK               bool `json:"missing_ok"`
	}
	DropStmt     *dropNode
	TruncateStmt *struct {
		Relations []node
		Behavior  string
	}
	ExplainStmt *struct {
		Query   node
		Options []node
	}
	CopyStmt *struct {
		Relation  relation
		Query     *node
		Filename  string
		IsFrom    bool `json:"is_from"`
		IsProgram bool `json:"is_program"`
	}
	CommonTableExpr *struct{ Ctequery node }
	RangeVar        *relation
	ResTarget       *struct{ Name string }
	DefElem         *struct {
		Defname string
		Arg     node
	}
	List     *struct{ Items []node }
	String   *struct{ Sval string }
	Integer  *struct{ Ival int }
	BoolExpr *struct {
		Boolop string
		Args   []node
	}
	ColumnRef *struct{ Fields []node }
	Operation *struct {
		Kind         string
		Name         []node
		Lexpr, Rexpr node
	} `json:"A_Expr"`
	Constant *struct {
		Ival     *struct{ Ival int }
		Fval     *struct{ Fval string }
		Sval     *struct{ Sval string }
		Boolval  *struct{ Boolval bool }
		Location int
	} `json:"A_Const"`
}

type relation struct {
	Schemaname, Relname string
	Inh                 bool
}

func (r relation) effect(action Action) Effect {
	return Effect{Action: action, Type: Table, Name: Name{Schema: r.Schemaname, Object: r.Relname}, Only: !r.Inh}
}

type withClause struct{ Ctes []node }

type selectNode struct {
	WithClause withClause
	IntoClause *struct{ Rel relation }
	Larg       *selectNode
}

type writeNode struct {
	WithClause       withClause
	Relation         relation
	WhereClause      *node
	TargetList       []node
	OnConflictClause struct{ TargetList []node }
	JoinCondition    *node
	MergeWhenClauses []node
}

type mergeClause struct {
	Matched     bool
	CommandType string
	Condition   *node
	TargetList  []node
}

type alterNode struct {
	Relation  relation
	Cmds      []node
	Objtype   string
	MissingOK bool `json:"missing_ok"`
}

type dropNode struct {
	Objects              []node
	RemoveType, Behavior string
	MissingOK            bool `json:"missing_ok"`
}

const cascades = "DROP_CASCADE"

// parsedTypes are those whose names are plain lists in the tree.
var parsedTypes = map[string]ObjectType{
	"OBJECT_TABLE": Table, "OBJECT_FOREIGN_TABLE": "foreign table", "OBJECT_VIEW": "view", "OBJECT_MATVIEW": "materialized view",
	"OBJECT_SEQUENCE": "sequence", "OBJECT_INDEX": Index, "OBJECT_SCHEMA": Schema, "OBJECT_EXTENSION": "extension",
}

type walker struct {
	findings
	sql string
	// declined leaves a statement to the tokenizer, since its first words tell all.
	declined bool
}

func (w *walker) statement(n node) {
	switch {
	case n.SelectStmt != nil:
		w.query(n.SelectStmt)
	case n.InsertStmt != nil:
		s := n.InsertStmt
		w.with(s.WithClause)
		w.note(Insert, s.Relation.effect(InsertRows))
		if assigned := s.OnConflictClause.TargetList; len(assigned) > 0 {
			e := s.Relation.effect(UpdateRows)
			e.Columns = targetNames(assigned)
			w.note(Insert, e)
		}
	case n.UpdateStmt != nil:
		w.rows(Update, UpdateRows, n.UpdateStmt)
	case n.DeleteStmt != nil:
		w.rows(Delete, DeleteRows, n.DeleteStmt)
	case n.MergeStmt != nil:
		w.merge(n.MergeStmt)
	case n.TruncateStmt != nil:
		for _, table := range n.TruncateStmt.Relations {
			e := table.RangeVar.effect(TruncateRows)
			e.Cascade = n.TruncateStmt.Behavior == cascades
			w.note(Truncate, e)
		}
	case n.DropStmt != nil && parsedTypes[n.DropStmt.RemoveType] != "":
		s := n.DropStmt
		for _, object := range s.Objects {
			w.note(Drop, Effect{Action: DropObject, Type: parsedTypes[s.RemoveType], Name: nameOf(object.path()), Cascade: s.Behavior == cascades, IfExists: s.MissingOK})
		}
	case n.AlterTableStmt != nil && n.AlterTableStmt.Objtype == "OBJECT_TABLE":
		w.alter(n.AlterTableStmt)
	case n.ExplainStmt != nil:
		w.note(Read)
		if analyzes(n.ExplainStmt.Options) {
			w.statement(n.ExplainStmt.Query)
		}
	case n.CopyStmt != nil:
		s := n.CopyStmt
		if s.Query != nil {
			w.statement(*s.Query)
		}
		w.copy(s.Relation.effect(InsertRows).Name, s.IsFrom, s.Filename != "", s.IsProgram)
	default:
		w.declined = true
	}
}

func (w *walker) with(clause withClause) {
	for _, cte := range clause.Ctes {
		w.statement(cte.CommonTableExpr.Ctequery)
	}
}

func (w *walker) query(s *selectNode) {
	w.note(Read)
	for ; s != nil; s = s.Larg {
		w.with(s.WithClause)
		if s.IntoClause != nil {
			w.note(Create, s.IntoClause.Rel.effect(CreateObject))
		}
	}
}

func (w *walker) rows(kind Kind, action Action, s *writeNode) {
	w.with(s.WithClause)
	e := s.Relation.effect(action)
	e.Unbounded, e.Columns = w.truth(s.WhereClause) == always, targetNames(s.TargetList)
	w.note(kind, e)
}

func (w *walker) merge(s *writeNode) {
	w.with(s.WithClause)
	w.note(Insert)
	everyRow := w.truth(s.JoinCondition) == always
	for _, n := range s.MergeWhenClauses {
		clause, e := n.MergeWhenClause, s.Relation.effect(InsertRows)
		if clause.Matched {
			e.Unbounded, everyRow = everyRow && w.truth(clause.Condition) == always, false
		}
		switch clause.CommandType {
		case "CMD_INSERT":
			w.note(Insert, e)
		case "CMD_UPDATE":
			e.Action, e.Columns = UpdateRows, targetNames(clause.TargetList)
			w.note(Update, e)
		case "CMD_DELETE":
			e.Action = DeleteRows
			w.note(Delete, e)
		}
	}
}

func (w *walker) alter(s *alterNode) {
	whole := s.Relation.effect(AlterObject)
	whole.IfExists = s.MissingOK
	var effects []Effect
	keeps := false
	for _, n := range s.Cmds {
		command, e := n.AlterTableCmd, whole
		switch command.Subtype {
		case "AT_DropColumn":
			e.Action, e.Type = DropObject, Column
		case "AT_DropConstraint":
			e.Action, e.Type = DropObject, Constraint
		case "AT_AlterColumnType":
			e.Action, e.Type = ChangeType, Column
		default:
			keeps = true
			continue
		}
		e.Name.Part, e.Cascade, e.IfExists = command.Name, command.Behavior == cascades, s.MissingOK || command.MissingOK
		effects = append(effects, e)
	}
	if keeps {
		effects = slices.Insert(effects, 0, whole)
	}
	w.note(Alter, effects...)
}

func analyzes(options []node) (runs bool) {
	for _, option := range options {
		if o := option.DefElem; o.Defname == "analyze" {
			runs = (o.Arg.String == nil || !isOff(o.Arg.String.Sval)) && (o.Arg.Integer == nil || o.Arg.Integer.Ival != 0)
		}
	}
	return runs
}

func targetNames(targets []node) []string {
	var names []string
	for _, target := range targets {
		names = append(names, target.ResTarget.Name)
	}
	return names
}

// path returns the parts of a name.
func (n node) path() []string {
	if n.List != nil {
		return stringsOf(n.List.Items)
	}
	return stringsOf([]node{n})
}

func stringsOf(nodes []node) []string {
	var parts []string
	for _, n := range nodes {
		if n.String != nil {
			parts = append(parts, n.String.Sval)
		}
	}
	return parts
}

// truth of a condition that is absent is always.
func (w *walker) truth(n *node) truth {
	switch {
	case n == nil:
		return always
	case n.BoolExpr != nil:
		var args []truth
		for _, arg := range n.BoolExpr.Args {
			args = append(args, w.truth(&arg))
		}
		switch n.BoolExpr.Boolop {
		case "AND_EXPR":
			return slices.Min(args)
		case "OR_EXPR":
			return slices.Max(args)
		}
		return -args[0]
	case n.Operation != nil && n.Operation.Kind == "AEXPR_OP":
		o := n.Operation
		return compare(w.operand(o.Lexpr), nameOf(stringsOf(o.Name)).Object, w.operand(o.Rexpr))
	}
	return w.operand(*n).truth()
}

func (w *walker) operand(n node) operand {
	switch c := n.Constant; {
	case n.ColumnRef != nil:
		return operand{word, strings.Join(stringsOf(n.ColumnRef.Fields), "\x00")}
	case c == nil:
	case c.Ival != nil && c.Ival.Ival == 0 && strings.HasPrefix(w.sql[max(0, c.Location):], "-"):
		// The library leaves negative integers out of its JSON.
		l := lexer{dialect: Postgres, sql: w.sql, at: c.Location + 1}
		return operand{number, "-" + l.next().raw}
	case c.Ival != nil:
		return operand{number, strconv.Itoa(c.Ival.Ival)}
	case c.Fval != nil:
		return operand{number, c.Fval.Fval}
	case c.Sval != nil:
		return operand{text, c.Sval.Sval}
	case c.Boolval != nil:
		return boolOperand(c.Boolval.Boolval)
	}
	return operand{}
}
