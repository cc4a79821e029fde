//go:build linux

package bench

import (
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"
	"text/tabwriter"
	"time"
)

// BenchmarkTargets runs uhoh beside its peers, and prints each figure with its target.
func BenchmarkTargets(b *testing.B) {
	s := &scores{}
	b.Run("databases", s.databases)
	b.Run("files", s.files)
	b.Run("hook", s.hook)
	b.Run("idle", s.idle)
	s.print()
}

type score struct {
	work, subject, detail string
	// target is the highest figure that is wanted, or 0 if there is none.
	figure, target float64
}

type scores struct{ list []score }

func (s *scores) add(line score) {
	// It joins the others of its work.
	at := len(s.list)
	for i, other := range s.list {
		if other.work == line.work {
			at = i + 1
		}
	}
	s.list = slices.Insert(s.list, at, line)
}

func (s *scores) ratio(work, subject string, took, peer time.Duration, target float64) {
	s.add(score{work, subject, fmt.Sprintf("%.3f s to %.3f s", took.Seconds(), peer.Seconds()), took.Seconds() / peer.Seconds(), target})
}

func (s *scores) memory(subject string, r *rig) {
	s.add(score{"Most memory", subject, "MiB", float64(r.peakKiB) / 1024, 256})
}

func (s *scores) print() {
	w := tabwriter.NewWriter(os.Stdout, 0, 0, 2, ' ', 0)
	fmt.Fprintln(w, strings.Join([]string{"\nWORK", "ON", "", "FIGURE", "TARGET"}, "\t"))
	for _, line := range s.list {
		verdict := ""
		switch {
		case line.target == 0:
		case line.figure <= line.target:
			verdict = fmt.Sprint(line.target, "\tmet")
		default:
			verdict = fmt.Sprint(line.target, "\tmissed")
		}
		fmt.Fprintf(w, "%s\t%s\t%s\t%.3g\t%s\n", line.work, line.subject, line.detail, line.figure, verdict)
	}
	_ = w.Flush()
}
