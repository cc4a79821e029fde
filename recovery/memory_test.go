package recovery_test

import (
	"context"
	"errors"
	"slices"
	"testing"

	"uhoh/recovery"
	"uhoh/recovery/ledger"
	"uhoh/recovery/store"
)

var errFault = errors.New("injected fault")

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// cell is a source that holds one string in memory, with a real store and ledger.
type cell struct {
	t      *testing.T
	keeper *recovery.Keeper
	store  recovery.Store
	ledger *ledger.Ledger

	value string
	// atomic says that writes which are not committed are undone.
	atomic bool
	// hooks run when the step of their name begins, and can make it fail.
	hooks map[string]func() error
	steps []string
}

func newCell(t *testing.T, value string) *cell {
	dir := t.TempDir()
	key := must(store.OpenKey(t.Context(), dir, ""))
	c := &cell{t: t, value: value, atomic: true, hooks: map[string]func() error{}, ledger: must(ledger.Open(t.Context(), dir, key.Derive("ledger")))}
	session := must(must(store.Open(dir, key, c.ledger.DB())).Session(t.Context()))
	t.Cleanup(func() { _, _ = session.Close(), c.ledger.Close() })
	if err := c.ledger.Save(&ledger.Source{Name: "cell", Status: ledger.Active, Settings: []byte("{}")}); err != nil {
		t.Fatal(err)
	}
	c.store = session
	c.keeper = &recovery.Keeper{ID: 1, Source: c, Store: hookedStore{session, c}, Ledger: hookedLedger{c.ledger, c}}
	must(c.keeper.CatchUp(t.Context(), recovery.Look{}))
	return c
}

func (c *cell) step(name string) error {
	c.steps = append(c.steps, name)
	if hook := c.hooks[name]; hook != nil {
		return hook()
	}
	return nil
}

func (c *cell) failAt(step string) { c.hooks[step] = func() error { return errFault } }

// change sets the value, and returns the request that takes that back.
func (c *cell) change(value string) recovery.Request {
	c.value = value
	return must(recovery.Reversal(c.store, must(c.keeper.CatchUp(c.t.Context(), recovery.Look{})).Events[0]))
}

func (c *cell) head() recovery.Head { return must(c.ledger.Head(1)) }

func (c *cell) events() []recovery.Event {
	events, _ := c.ledger.Events(ledger.Filter{})
	return slices.Collect(events)
}

func (c *cell) load(ref recovery.Ref) string { return string(must(c.store.Get(ref)).Data) }

func (c *cell) Capture(context.Context, recovery.Picture, bool) (recovery.Picture, error) {
	if err := c.step("capture"); err != nil {
		return recovery.Picture{}, err
	}
	ref, err := c.store.Put(recovery.Object{Data: []byte(c.value)}, recovery.Ref{})
	return recovery.Picture{Ref: ref}, err
}

func (c *cell) Compare(_ context.Context, before, after recovery.Ref, _ bool) ([]recovery.Change, error) {
	if before == after {
		return nil, nil
	}
	return []recovery.Change{{Description: recovery.Description{Type: recovery.RowsChanged, Severity: recovery.Info, Loss: true}, Group: "cell", Detail: []byte("{}")}}, nil
}

func (c *cell) Plan(_ context.Context, request recovery.Request, now recovery.Ref) (recovery.Plan, error) {
	p := &cellPlan{cell: c, want: c.load(request.Steps[0].Before)}
	verdict := recovery.Merge(p.want, c.load(request.Steps[0].After), c.load(now), func(a, b string) bool { return a == b })
	if verdict == recovery.Clash && c.load(now) == halfWritten && !request.Interrupted.IsZero() {
		verdict = recovery.PutBack
	}
	if verdict == recovery.Clash {
		p.preview.AddConflict(request.OnConflict.Resolve(recovery.SavedWork), func() recovery.Conflict { return recovery.Conflict{Object: "cell"} })
	}
	if verdict == recovery.PutBack || p.preview.Overwritten > 0 {
		p.preview.Tables = []recovery.TablePreview{{}}
	}
	return p, c.step("plan")
}

const halfWritten = "half written"

type cellPlan struct {
	cell    *cell
	want    string
	preview recovery.Preview
}

func (p *cellPlan) Preview() recovery.Preview { return p.preview }
func (p *cellPlan) Close() error              { return nil }

func (p *cellPlan) Begin(context.Context) (recovery.Transaction, error) {
	err := p.cell.step("lock")
	return &cellTransaction{p.cell, p.cell.value}, err
}

func (p *cellPlan) Verify(_ context.Context, after recovery.Ref) error {
	if p.cell.load(after) != p.want {
		return recovery.ErrUnverified
	}
	return p.cell.step("verify")
}

type cellTransaction struct {
	cell      *cell
	committed string
}

func (tx *cellTransaction) Atomic() bool              { return tx.cell.atomic }
func (tx *cellTransaction) Covers(recovery.Plan) bool { return tx.cell.step("covers") == nil }

func (tx *cellTransaction) Capture(ctx context.Context, previous recovery.Picture) (recovery.Picture, error) {
	return tx.cell.Capture(ctx, previous, false)
}

func (tx *cellTransaction) Apply(_ context.Context, plan recovery.Plan) error {
	if err := tx.cell.step("write"); err != nil {
		return err
	}
	tx.cell.value = plan.(*cellPlan).want
	return tx.cell.step("written")
}

func (tx *cellTransaction) Commit(context.Context) error {
	tx.committed = tx.cell.value
	return tx.cell.step("commit")
}

func (tx *cellTransaction) Close() error {
	if tx.cell.atomic {
		tx.cell.value = tx.committed
	}
	return nil
}

type hookedStore struct {
	recovery.Store
	cell *cell
}

func (s hookedStore) Flush() error { return errors.Join(s.cell.step("flush"), s.Store.Flush()) }

type hookedLedger struct {
	recovery.Ledger
	cell *cell
}

func (l hookedLedger) Record(source int64, c *recovery.Commit) error {
	step := "record"
	if c.Head.Intent != nil {
		step = "intent"
	} else if len(c.Events) > 0 && c.Events[0].Type == recovery.Recovered {
		step = "result"
	}
	if err := l.cell.step(step); err != nil {
		return err
	}
	return l.Ledger.Record(source, c)
}
