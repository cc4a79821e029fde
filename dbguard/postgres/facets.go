package postgres

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"uhoh/schemas"
)

// An object's owner, comment and grants are objects of their own, whose kinds start like this.
const (
	ownerPrefix   = "owner of "
	commentPrefix = "comment on "
	grantPrefix   = "grant on "
)

type privilege struct {
	// Role is empty for PUBLIC.
	Role, Privilege string
	Grantable       bool
	// Usual marks what the role has on a new object of this kind.
	Usual bool
}

func (a *assembly) facet(subject *entry, prefix string) *schemas.Object {
	o := &schemas.Object{ID: subject.ID, Of: subject.ID, Preset: subject.Preset, Order: otherStage * stageSpan}
	o.Kind = schemas.Kind(prefix) + subject.Kind
	if whole := a.find(subject.Within); subject.Hidden && whole != nil {
		o.Of = whole.ID
	} else if subject.Hidden {
		o.Of = schemas.ID{}
	}
	a.objects = append(a.objects, o)
	return o
}

func (a *assembly) addOwner(e *entry) {
	if e.Kind == schemas.KindIdentity {
		e.Context = e.Target // its sequence has no owner of its own, but is named like an owned object
	}
	if e.Owner == "" {
		return
	}
	o := a.facet(e, ownerPrefix)
	o.Definition = fmt.Sprintf("ALTER %s OWNER TO %s", e.Target, quote(e.Owner))
	o.Shape, o.Roles, o.Context = "owner", []string{e.Owner}, cmp.Or(e.GrantTarget, e.Target)
	// Before grants, and a table's before that of a sequence that must follow it.
	if o.Order -= 2; e.Kind == schemas.KindSequence {
		o.Order++
	}
}

func (a *assembly) addComment(row *entry) {
	e := a.byAddress[row.Subject]
	if whole := a.byAddress[a.partOf[row.Subject]]; e == nil && whole != nil && whole.Kind == schemas.KindConstraint {
		index := *whole // a comment on the index behind a constraint
		index.Kind, index.Hidden, index.Within = schemas.KindIndex, true, whole.Address
		index.Target = "INDEX " + quote(whole.Schema) + "." + quote(whole.Name)
		e = &index
	}
	if e == nil || e.Target == "" || e.Hidden && a.find(e.Within) == nil {
		return
	}
	o := a.facet(e, commentPrefix)
	o.Definition, o.Drop = "COMMENT ON "+e.Target+" IS "+row.Comment, "COMMENT ON "+e.Target+" IS NULL"
	o.Shape, o.Preset = "comment", o.Preset || e.Kind == "extension"
}

// addGrants makes an object for each role whose privileges are not the usual ones.
func (a *assembly) addGrants(row *entry) {
	e := a.byAddress[row.Subject]
	if e == nil || e.Target+e.GrantTarget == "" {
		return
	}
	var roles []string
	for _, p := range row.Privileges {
		if !slices.Contains(roles, p.Role) {
			roles = append(roles, p.Role)
		}
	}
	for i, role := range roles {
		g := grantee{e, role}
		actual, usual := g.grants(row.Privileges, false), g.grants(row.Privileges, true)
		if slices.Equal(actual, usual) {
			continue
		}
		o := a.facet(e, grantPrefix)
		o.Name += " to " + cmp.Or(role, "PUBLIC")
		o.Order += 1 + i
		if o.Roles = slices.Clone(e.Roles); role != "" {
			o.Roles = append(o.Roles, role)
		}
		if usual != nil {
			actual = append([]string{g.statement("REVOKE", "ALL", "FROM")}, actual...)
		}
		o.Definition = strings.Join(actual, ";\n")
		o.Drop = strings.Join(append([]string{g.statement("REVOKE", "ALL", "FROM")}, usual...), ";\n")
		switch {
		case e.Kind == kindDefaultGrant:
			o.Kind, o.Order, o.Context = kindDefaultGrant, stage(kindDefaultGrant)*stageSpan+i, e.GrantTarget+" "+g.name()
		case e.Column != nil:
			o.Order += stageSpan / 2 // revoking from a table revokes from its columns
		}
	}
}

// grantee is a role, or PUBLIC, in relation to one object.
type grantee struct {
	object *entry
	role   string
}

func (g grantee) name() string {
	if g.role == "" {
		return "PUBLIC"
	}
	return quote(g.role)
}

func (g grantee) statement(verb, privileges, preposition string) string {
	prefix := ""
	switch {
	case g.object.Kind == kindDefaultGrant:
		prefix = g.object.Context
	case g.object.Column != nil:
		column := " (" + quote(g.object.Name) + ")"
		privileges = strings.ReplaceAll(privileges, ",", column+",") + column
	}
	return fmt.Sprintf("%s%s %s ON %s %s %s", prefix, verb, privileges, cmp.Or(g.object.GrantTarget, g.object.Target), preposition, g.name())
}

func (g grantee) grants(all []privilege, usual bool) []string {
	var statements []string
	for _, option := range []string{"", " WITH GRANT OPTION"} {
		var names []string
		for _, p := range all {
			if p.Role == g.role && p.Usual == usual && p.Grantable == (option != "") {
				names = append(names, p.Privilege)
			}
		}
		if slices.Sort(names); names != nil {
			statements = append(statements, g.statement("GRANT", strings.Join(slices.Compact(names), ", "), "TO")+option)
		}
	}
	return statements
}
