package replay

import (
	"context"
	"encoding/json"
	"slices"
	"strings"

	"uhoh/dbguard/internal/engine"
	"uhoh/dbguard/internal/journal"
	"uhoh/dbguard/internal/state"
	"uhoh/recovery"
	"uhoh/recovery/phrase"
	"uhoh/schemas"
)

// player goes through a log once.
type player struct {
	*Log
	ctx   context.Context
	store *atHand
	alone map[int]bool
	// cuts has those that are still to come, and ddl the transactions that lead up to the first.
	cuts []*cut
	ddl  migration
	// rewound has the redefined tables that were read, each as it was at its cut.
	rewound *state.State
	// lost names the tables that were dropped with rows that no state has.
	lost []string

	now     *state.State
	nowRef  recovery.Ref
	draft   *draft
	journal *journal.Writer
	// open counts the draft's transactions, of which txn is the last.
	open int64
	txn  engine.Transaction
	// net says that one of them is only a net change.
	net bool
	way []recovery.Stage
	// changing is the transaction of the last change, and grouped says that it has no states of its own.
	changing int
	grouped  bool
}

// Run replays the log on the last state, stored as lastRef. The next state must have the rows of
// the tables that were read, and is given the others. One that was read although the feed gives
// its rows is held against that. The error is a [Doubt] if the feed does not fit.
func (l *Log) Run(ctx context.Context, store recovery.Store, lastRef recovery.Ref, read map[schemas.ID]bool) ([]recovery.Stage, error) {
	near := &atHand{Store: store, objects: map[recovery.Ref]recovery.Object{}}
	p := &player{Log: l, ctx: ctx, store: near, cuts: l.planCuts(), alone: l.alone(), now: l.last.In(near), nowRef: lastRef, changing: none}
	p.begin()
	defer func() { p.draft.close() }()
	for _, c := range p.cuts {
		p.alone[c.at] = p.alone[c.at] || c.told
	}
	if err := p.rewindReshaped(); err != nil {
		return nil, err
	}
	if err := p.carryForwards(); err != nil {
		return nil, err
	}
	if err := p.boundary(0); err != nil {
		return nil, err
	}
	if err := l.each(p.change, p.commit); err != nil {
		return nil, err
	}
	for _, t := range l.next.Tables() {
		replayed := p.now.Table(t.ID)
		switch {
		case !t.Captured() || t.Layout.NoRows:
		case !read[t.ID]:
			r := t.Saved
			r.Rows, r.Sum, r.Chunks = replayed.Saved.Rows, replayed.Saved.Sum, replayed.Saved.Chunks
			l.next.Set(r)
		case l.Replays(t.ID) && !state.SameRows(replayed, t):
			l.gaps = append(l.gaps, t.Path()+" is not what its last state and the feed add up to")
		}
	}
	if len(l.gaps) > 0 {
		p.gap(strings.Join(l.gaps[:min(len(l.gaps), 5)], "; ") + "; what changed meanwhile is told by content")
	}
	if len(p.lost) > 0 {
		p.gap("rows are not saved that were written to " + phrase.Few(p.lost, 5) + " between a change of definition and a drop, both since uhoh last read the database")
	}
	return p.way, nil
}

func (p *player) gap(note string) {
	p.way = append(p.way, recovery.Stage{Ref: p.nowRef, Changes: []recovery.Change{{Description: recovery.Description{Type: recovery.Gap, Severity: recovery.Warn, Note: note}}}})
}

func (p *player) begin() {
	p.draft, p.journal, p.open, p.net = newDraft(p.ctx, p.Finder, p.now), &journal.Writer{Store: p.store.Store}, 0, false
}

// follows reports whether a change to a redefined table came after its cut, and can be told from that.
func (r record) follows(at int) bool {
	v := r.version
	return v.cut != nil && v.cut.precedes(at) && (v.forwards() || v.then == nil && !r.broken && at > v.truncated)
}

// rewindReshaped takes the later changes out of the tables that were read.
func (p *player) rewindReshaped() (err error) {
	if len(p.cuts) == 0 {
		return nil
	}
	d := newDraft(p.ctx, p.Finder, p.next)
	defer d.close()
	err = p.each(func(at int, r record) error {
		if r.follows(at) && !r.version.forwards() {
			return d.undo(r.id, r.op, r.row)
		}
		return nil
	}, func(int, []byte) error { return p.ctx.Err() })
	if err == nil {
		p.rewound, err = d.finish(p.next)
	}
	return err
}

func (p *player) change(at int, r record) error {
	// What a transaction does to a table just before it redefines it is part of that.
	then := r.version.then
	ownDDL := then != nil && p.ddlAt[at] && (then.at == at || then.at == untoldAt && at == r.lastOld && at == p.lastDDL)
	if ownDDL || !r.toOld && !r.follows(at) {
		return nil
	}
	if at != p.changing {
		p.changing, p.grouped = at, !p.alone[at]
	}
	if p.grouped {
		if err := p.journal.Change(r.id, r.op, r.row); err != nil {
			return err
		}
	}
	if r.op == journal.Remove && at == r.mostRemovedAt && r.mostRemoved > 0 {
		if err := p.draft.expect(r.id, r.mostRemoved, r.row); err != nil {
			return err
		}
		r.mostRemoved = 0
	}
	return p.draft.apply(r)
}

func (p *player) commit(at int, text []byte) error {
	p.txn, p.net = engine.Transaction{}, p.net || p.netAt[at]
	// Of those within a group, only the text is needed.
	if p.ddlAt[at] || p.ends(at+1) {
		if err := json.Unmarshal(text, &p.txn); err != nil {
			return err
		}
	}
	if p.txn.DDL {
		p.ddl.add(p.Dialect, p.txn)
	}
	if p.open++; p.due(at, true) {
		if err := p.redefine(); err != nil {
			return err
		}
	} else if !p.alone[at] {
		if err := p.journal.Commit(text); err != nil {
			return err
		}
	}
	return p.boundary(at + 1)
}

// ends reports whether a state is due just before a transaction.
func (p *player) ends(at int) bool {
	return p.alone[at-1] || p.alone[at] || p.due(at, false) || at == p.count
}

func (p *player) due(at int, told bool) bool {
	return len(p.cuts) > 0 && p.cuts[0].at == at && p.cuts[0].told == told
}

// boundary does what is due just before a transaction, or at the end.
func (p *player) boundary(at int) error {
	if p.open > 0 && p.ends(at) {
		exact := !p.net && !slices.ContainsFunc(p.tracks, func(t *track) bool { return t.current().guessed && p.draft.tables[t.id] != nil })
		after, err := p.draft.finish(p.next)
		if err == nil {
			err = p.arrive(after, exact, p.open, p.txn)
		}
		if err != nil {
			return err
		}
	}
	if p.due(at, false) {
		return p.redefine()
	}
	return p.ctx.Err()
}

// arrive stores a state, and describes the way to it.
func (p *player) arrive(after *state.State, exact bool, transactions int64, txn engine.Transaction) error {
	ref, err := after.Save(p.store, p.now, p.nowRef)
	if err != nil {
		return err
	}
	stage := recovery.Stage{Ref: ref, Time: txn.Time, Exact: exact}
	detector := p.Detector
	detector.Thresholds.Spread, detector.Counted = p.open > 1, p.draft.counted
	if stage.Changes, err = detector.Compare(p.ctx, p.now, after, false); err != nil {
		return err
	}
	var origin recovery.Origin
	var told recovery.Ref
	if p.open <= 1 {
		origin = Origin(p.Dialect, txn)
	} else if told, err = p.journal.Finish(); err != nil {
		return err
	}
	for i := range stage.Changes {
		c := &stage.Changes[i]
		c.Origin, c.Journal, c.Transactions = origin, told, transactions
		if p.open == 1 {
			p.raiseUnbounded(c, txn)
		}
	}
	p.way, p.now, p.nowRef = append(p.way, stage), after, ref
	p.begin()
	return nil
}
