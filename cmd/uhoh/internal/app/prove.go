package app

import (
	"context"
	"fmt"
	"slices"
	"strconv"

	"uhoh/recovery"
	"uhoh/recovery/ledger"
	"uhoh/recovery/phrase"
)

// Account is all that is on record of an operation.
type Account struct {
	Operation Operation `json:"operation"`
	// Commands are those that exec ran while it was open. An agent's are the operation's Calls.
	Commands []Operation `json:"commands"`
	Proofs   []Proof     `json:"proofs"`
	WayBack  Retreat     `json:"way_back"`
	// Sealed says that an event vouches for the operation's record, as none does until it ends.
	Sealed bool `json:"sealed"`
	// ChainEvents counts the links that were checked, and ChainLost says which a restored backup left behind.
	ChainEvents int64    `json:"chain_events"`
	ChainLost   []string `json:"chain_lost,omitempty"`
}

// Retreat is how an operation is taken back, and how far.
type Retreat struct {
	// Undo is empty if nothing is left for it to do. Rows put back the snapshots that are tied to the operation.
	Undo string   `json:"undo"`
	Rows []string `json:"rows"`
	// Effects and Beyond are what no undo takes back.
	Effects []Effect `json:"effects"`
	Beyond  []string `json:"beyond"`
}

// Prove gives the account of an operation, named as for AddProof. If the ledger has been edited, that is recovery.ErrDamaged.
func (a *App) Prove(ctx context.Context, pl Place, id string) (*Account, error) {
	chain, err := a.ledger.Verify()
	if err != nil {
		return nil, err
	} else if len(chain.Problems) > 0 {
		return nil, unproven(phrase.Few(chain.Problems, 2))
	}
	p, o, err := a.operationInHand(ctx, pl, id)
	if err != nil {
		return nil, err
	}
	at, err := a.atPresent(ctx, p)
	if err != nil {
		return nil, err
	}
	return withViewer(ctx, a, at, o.Started, func(v viewer) (_ *Account, err error) {
		account := &Account{Commands: []Operation{}, ChainEvents: chain.Events, ChainLost: chain.Lost}
		commands := slices.DeleteFunc(slices.Clone(v.entries), func(inner *operation) bool {
			return inner.Kind != KindExec || inner.ID <= o.ID || !o.Open() && inner.Started.After(o.Ended) || o.Kind == KindExec
		})
		if account.Sealed, err = v.vouched(o, commands); err != nil {
			return nil, err
		}
		if account.Operation, err = v.full(o); err != nil {
			return nil, err
		}
		for _, inner := range commands {
			view, err := v.full(inner)
			if account.Commands = append(account.Commands, view); err != nil {
				return nil, err
			}
		}
		all := slices.Concat([]*operation{o}, v.calls[o.ID], commands)
		if account.Proofs, err = v.proofsOf(all); err != nil {
			return nil, err
		}
		account.WayBack, err = v.retreat(account.Operation, all)
		return account, err
	})
}

func unproven(why string) error {
	return recovery.WithHint(recovery.Errorf(recovery.ErrDamaged, "nothing can be proved: %s", why), "`uhoh ledger verify` lists all that is wrong")
}

// vouched goes by the chain, and not by what a record says of itself: an edited one may claim to be open, or be gone.
func (v viewer) vouched(o *operation, inner []*operation) (sealed bool, err error) {
	endings, err := v.eventsWhere(v.at.ID, func(e recovery.Event) bool {
		within := o.Kind != KindExec && e.Operation > o.ID && (o.Open() || !e.Time.After(o.Ended))
		return e.Operation != 0 && (within || e.Operation == o.ID || e.Operation == o.Parent ||
			slices.ContainsFunc(inner, func(other *operation) bool { return other.ID == e.Operation }))
	})
	for _, e := range endings {
		if sound, err := v.ledger.Vouches(e); err != nil {
			return false, err
		} else if kept, _ := v.ledger.Operations(ledger.OperationFilter{ID: e.Operation}); !sound && (len(kept) > 0 || !e.Expired) {
			return false, unproven(fmt.Sprintf("the record of %s is not the one that event %d vouches for", operationID(e.Operation), e.ID))
		}
		sealed = sealed || e.Operation == o.ID || e.Operation == o.Parent
	}
	return sealed, err
}

func (v viewer) retreat(view Operation, all []*operation) (w Retreat, err error) {
	w = Retreat{Rows: []string{}, Beyond: []string{}}
	if len(view.Changes) > 0 && !view.Undone {
		w.Undo = view.UndoCommand()
	}
	for _, o := range all {
		for _, id := range o.SavedRows {
			w.Rows = append(w.Rows, "uhoh recover "+strconv.FormatInt(id, 10)+" --apply")
		}
		s, err := v.secretsOf(o)
		if err != nil {
			return w, err
		} else if !o.Denied {
			w.Beyond = append(w.Beyond, s.Beyond...)
		}
	}
	w.Effects, err = v.effectsOf(all)
	return w, err
}
