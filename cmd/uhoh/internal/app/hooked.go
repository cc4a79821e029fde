package app

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"lukechampine.com/blake3"

	"uhoh/cmd/uhoh/internal/agent/hook"
	"uhoh/cmd/uhoh/internal/fspath"
	"uhoh/cmd/uhoh/internal/risk"
	"uhoh/recovery"
	"uhoh/recovery/ledger"
	"uhoh/recovery/phrase"
)

// hooked is one run of a hook, at its checkpoint.
type hooked struct {
	*App
	Report
	at      moment
	decided verdict
}

// keyOf makes the key of a turn, or with an id that of a call. The ledger has it in plain text, so it is a keyed hash.
func (a *App) keyOf(project int64, r Report, call string) string {
	sum := blake3.New(16, a.key.Derive("operation keys"))
	fmt.Fprintf(sum, "%d %q %q %q", project, r.Agent, r.Session, call)
	return fmt.Sprintf("%x", sum.Sum(nil))
}

func (h *hooked) turnKey() string { return h.keyOf(h.at.ID, h.Report, "") }
func (h *hooked) callKey() string { return h.keyOf(h.at.ID, h.Report, "call "+h.CallID) }

// record returns what the model should be told.
func (h *hooked) record(ctx context.Context) (string, error) {
	for _, m := range h.at.marks {
		if head, _ := h.ledger.Head(m.Source); m.Failure != "" && head.Failure == nil { // an outage has a gap of its own
			NoteGap(h.options.Dir, h.Report, errors.New(m.Failure))
		}
	}
	turn, err := h.newestOperation(ledger.OperationFilter{Key: h.turnKey(), Open: true})
	if err != nil {
		return "", err
	}
	switch h.Moment {
	case hook.BeforeTool:
		return "", h.beforeCall(ctx, turn)
	case hook.AfterTool:
		return h.afterCall(ctx, turn)
	}
	prompt := phrase.Clip(risk.Redact(h.Prompt), longestText)
	if turn != nil {
		if s, _ := h.secretsOf(turn); h.Moment == hook.Prompt && time.Since(turn.Started) < echo && turn.Turn == h.Turn && s.Prompt == prompt {
			if call, err := h.newestOperation(ledger.OperationFilter{Parent: turn.ID}); call == nil {
				return "", err
			}
		}
		if _, err := h.end(ctx, h.at, turn, nil); err != nil {
			return "", err
		}
	}
	if h.Moment == hook.Prompt {
		_, err = h.beginTurn(prompt)
	}
	return "", err
}

func (h *hooked) beginTurn(prompt string) (*operation, error) {
	turn := h.at.begin(facts{Kind: KindTurn, Agent: h.Agent, Turn: h.Turn})
	turn.Key = h.turnKey()
	return turn, h.saveOperation(turn, &secrets{Prompt: prompt, Dir: h.Dir}, nil)
}

func (h *hooked) beforeCall(ctx context.Context, turn *operation) error {
	earlier, err := h.newestOperation(ledger.OperationFilter{Key: h.callKey(), Open: true})
	if err != nil || earlier != nil && time.Since(earlier.Started) < echo {
		return err
	}
	if earlier != nil {
		if _, err := withViewer(ctx, h.App, h.at, earlier.Started, func(v viewer) (Operation, error) { return v.abandon(earlier) }); err != nil {
			return err
		}
	}
	call, s, err := h.newCall(ctx, turn)
	if err != nil {
		return err
	}
	call.Dangerous = call.Dangerous && h.decided.Decision == "" // its wait has raised the alert
	call.Denied = h.decided.refuses()
	if err := h.saveOperation(call, s, nil); err != nil || !call.Denied {
		return err
	}
	_, err = h.end(ctx, h.at, call, nil)
	return err
}

func (h *hooked) newCall(ctx context.Context, turn *operation) (_ *operation, _ *secrets, err error) {
	if turn == nil && !h.Alone {
		if turn, err = h.beginTurn(""); err != nil {
			return nil, nil, err
		}
	}
	call := h.at.begin(facts{Kind: KindCall, Agent: h.Agent, Tool: phrase.Clip(h.Tool, longestName), Watched: h.watchOf(h.at.ID) != nil,
		FileTool: h.Command == "" && len(h.Paths) > 0 && !h.Cut})
	if call.Key = h.callKey(); turn != nil {
		call.Parent = turn.ID
	}
	call.Paths = h.at.written(h.Report)
	s := h.secrets()
	// Rules that cannot be read are no reason to go without the checkpoint.
	if judged, err := h.judge(ctx, h.Report); err != nil {
		NoteGap(h.options.Dir, h.Report, fmt.Errorf("its risk is unknown: %w", err))
	} else {
		h.noteRisk(call, s, judged)
	}
	return call, s, nil
}

// written returns the paths in p that a file tool names, also through links.
func (p *project) written(r Report) (paths []string) {
	for _, named := range r.Paths {
		for _, typed := range []string{named, fspath.Real(named)} {
			if path, _ := p.path(Place{Dir: r.Dir}, typed); path != "" && !slices.Contains(paths, path) {
				paths = append(paths, path)
			}
		}
	}
	return paths
}

func (h *hooked) afterCall(ctx context.Context, turn *operation) (string, error) {
	call, err := h.newestOperation(ledger.OperationFilter{Key: h.callKey()})
	if err != nil || call != nil && !call.Open() && time.Since(call.Ended) < echo && !call.Denied {
		return "", err
	}
	var s *secrets
	if call == nil || !call.Open() {
		// Its beginning went unheard, so it counts from the last checkpoint of the turn.
		last, err := h.lastCheckpoint(turn)
		if err != nil {
			return "", err
		}
		if call, s, err = h.newCall(ctx, turn); err != nil {
			return "", err
		}
		if call.Unreported = true; last != nil {
			call.Before = last
		}
		if err := h.saveOperation(call, s, nil); err != nil {
			return "", err
		}
	}
	call.ExitCode, call.Failed = h.ExitCode, h.Failed || h.ExitCode != nil && *h.ExitCode != 0
	if s = nil; call.Lasting {
		stored, err := h.secretsOf(call)
		if s = &stored; err != nil {
			return "", err
		}
		s.settleEffects(ctx)
	}
	ended, err := h.end(ctx, h.at, call, s)
	return h.newsOf(ended), err
}

func (h *hooked) lastCheckpoint(turn *operation) ([]recovery.Mark, error) {
	if turn == nil {
		return nil, nil
	}
	call, err := h.newestOperation(ledger.OperationFilter{Parent: turn.ID})
	if call = cmp.Or(call, turn); call.After != nil {
		return call.After, err
	}
	return call.Before, err
}

// newsOf tells the model what a call has lost, and what of it has left the machine.
func (h *hooked) newsOf(call Operation) string {
	undo := "`" + call.UndoCommand() + "`"
	if h.Confined != (Place{}) && call.NeedsGit {
		undo += ", which only the user can run,"
	} else if h.Confined != (Place{}) {
		undo = "uhoh's MCP tool undo, for the operation " + call.ID + ","
	}
	var lines []string
	if lost := SummarizeChanges(call.Changes, true); lost != "" && !call.Undone {
		lines = append(lines, fmt.Sprintf("uhoh: that call lost data (%s). If that was not intended, %s takes the call back; "+
			"use it before you try to rebuild anything, and tell the user.", lost, undo))
	}
	for _, e := range call.Effects {
		way := "No command makes up for it."
		if e.Compensation != "" {
			way = "Only if the user asks, this makes up for it: " + e.Compensation
		}
		lines = append(lines, fmt.Sprintf("uhoh: no undo takes this back, since it left the machine: %s. %s", strings.TrimSuffix(e.Summary+"; "+e.Doubt, "; "), way))
	}
	return strings.Join(lines, "\n")
}
