package postgres

import (
	"cmp"
	"slices"
	"strings"

	"uhoh/schemas"
)

// The kinds that the script treats in a way of their own.
const (
	kindCheck          schemas.Kind = "check"
	kindRule           schemas.Kind = "rule"
	kindContents       schemas.Kind = "contents of"
	kindPartition      schemas.Kind = "partition"
	kindPartitionIndex schemas.Kind = "partition index"
	kindOwnedBy        schemas.Kind = "column of sequence"
	kindDomainCheck    schemas.Kind = "domain constraint"
	kindDefaultGrant   schemas.Kind = "default privileges"
	kindSetting        schemas.Kind = "database setting"
	kindDatabaseOwner  schemas.Kind = "owner of database"
)

// stages orders kinds where dependencies do not. Those from lateStage on are made after the rows.
var stages = [][]schemas.Kind{
	{schemas.KindDatabase, kindDatabaseOwner, "schema"},
	{"extension"},
	{"type", "domain", kindDomainCheck, "function", "procedure", "aggregate", schemas.KindSequence},
	{schemas.KindTable, schemas.KindColumn},
	nil, // any other kind
	{schemas.KindIndex, schemas.KindConstraint, kindCheck},
	{kindPartition},
	{kindPartitionIndex},
	{schemas.KindForeignKey},
	{schemas.KindTrigger, kindRule, "policy", "publication member", "row security of", "forced row security of", kindContents},
	{kindDefaultGrant, kindSetting},
}

const (
	otherStage = 4
	lateStage  = 5
	// stageSpan leaves room to order objects within a stage.
	stageSpan = 10000
)

func stage(kind schemas.Kind) int {
	if i := slices.IndexFunc(stages, func(kinds []schemas.Kind) bool { return slices.Contains(kinds, kind) }); i >= 0 {
		return i
	}
	return otherStage
}

// assembly links the rows of the catalog queries into objects.
type assembly struct {
	entries   []*entry
	byAddress map[string]*entry
	// partOf leads from what the server makes implicitly (array types, a view's
	// rule, a constraint's index, an extension's members) to what it belongs to.
	partOf  map[string]string
	objects []*schemas.Object
}

func assemble(entries []*entry) *assembly {
	a := &assembly{entries: entries, byAddress: map[string]*entry{}, partOf: map[string]string{}}
	for _, e := range entries {
		a.byAddress[e.Address], a.byAddress[e.Alias] = e, e
		if d := e.Dependency; d != nil && (d.Type == "i" || d.Type == "e") && strings.HasSuffix(e.Subject, "/0") {
			a.partOf[e.Subject] = d.On
		}
	}
	delete(a.byAddress, "")
	for _, e := range entries {
		if e.Kind != "" && !e.Hidden {
			a.complete(e)
		}
	}
	for _, e := range entries {
		switch {
		case e.Dependency != nil:
			a.link(e.Subject, *e.Dependency)
		case e.Comment != "":
			a.addComment(e)
		case e.Privileges != nil:
			a.addGrants(e)
		}
	}
	a.orderFamilies()
	for _, o := range a.objects {
		o.Needs = slices.Compact(slices.SortedFunc(slices.Values(o.Needs), schemas.ID.Compare))
		for _, need := range o.Needs {
			if o.Rule != nil && need == o.Of.Part(schemas.KindColumn, need.Name) {
				o.Rule.Columns = append(o.Rule.Columns, need.Name)
			}
		}
	}
	return a
}

// find returns the object that an address is, or belongs to, or nil.
func (a *assembly) find(address string) *entry {
	for range 10 {
		if e := a.byAddress[address]; e != nil && !e.Hidden {
			return e
		}
		if whole, ok := a.partOf[address]; ok {
			address = whole
		} else if i := strings.LastIndexByte(address, '/'); i >= 0 {
			address = address[:i] + "/0"
		}
	}
	return nil
}

func (a *assembly) complete(e *entry) {
	within := a.find(e.Within)
	if e.Within != "" && (within == nil || within.Unprotected != "") {
		e.Hidden = true
		return
	}
	if within != nil {
		e.Of = within.ID
	}
	if e.DropSQL != nil {
		e.Drop = *e.DropSQL
	} else if e.Target != "" && e.Column == nil {
		e.Drop = "DROP " + e.Target
	}
	for _, address := range e.Depends {
		if need := a.find(address); need != nil {
			e.Needs = append(e.Needs, need.ID)
		}
	}
	parent := a.byAddress[e.Parent]
	switch {
	case e.Column != nil:
		within.Layout.Columns = append(within.Layout.Columns, e.Name) // put in order below
	case e.Layout != nil && parent != nil:
		e.Layout.Parent = parent.ID
	case e.Reference != nil && parent != nil && !strings.Contains(e.Definition, ", PERIOD "):
		e.Reference.Parent = parent.ID
	case e.Reference != nil:
		e.Reference = nil // its parent is an extension's, or it matches by overlap
	}
	e.Order += stage(e.Kind) * stageSpan
	a.objects = append(a.objects, &e.Object)
	a.addOwner(e)
}

func (a *assembly) link(subject string, d dependency) {
	from, to := a.find(subject), a.find(d.On)
	switch {
	case from == nil || to == nil || from == to || to.ID == from.Of:
	case from.Kind == "extension" && a.byAddress[subject] != from: // a member's own needs
	case from.Kind == schemas.KindSequence && to.Column != nil: // OWNED BY is an object of its own
	case to.Of == from.ID:
	default:
		from.Needs = append(from.Needs, to.ID)
	}
}

// orderFamilies puts columns in order, and a partition's own constraints before
// its parent's, which would otherwise make copies under other names.
func (a *assembly) orderFamilies() {
	byID := map[schemas.ID]*schemas.Object{}
	for _, o := range a.objects {
		byID[o.ID] = o
	}
	for _, o := range a.objects {
		if o.Layout != nil {
			slices.SortFunc(o.Layout.Columns, func(x, y string) int {
				return cmp.Compare(byID[o.Part(schemas.KindColumn, x)].Order, byID[o.Part(schemas.KindColumn, y)].Order)
			})
		}
		table := byID[schemas.TableID(o.Schema, o.Table)]
		if table == nil || o.Kind != kindCheck && o.Kind != schemas.KindNotNull {
			continue
		}
		if parent := byID[table.Layout.Parent]; parent != nil && parent.Layout.NoRows {
			if above := byID[parent.Part(o.Kind, o.Name)]; above != nil {
				above.After = append(above.After, o.ID)
				slices.SortFunc(above.After, schemas.ID.Compare)
			}
		}
	}
}
