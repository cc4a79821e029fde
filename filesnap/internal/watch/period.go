package watch

import "time"

// period runs from the first to the last of some moments. The zero value has none.
type period struct{ first, last time.Time }

func instant(t time.Time) period { return period{t, t} }

func (p period) isZero() bool { return p.first.IsZero() }

func (p *period) include(other period) {
	if p.isZero() {
		*p = other
		return
	}
	p.first, p.last = earlier(p.first, other.first), later(p.last, other.last)
}

func earlier(a, b time.Time) time.Time {
	if a.Before(b) {
		return a
	}
	return b
}

func later(a, b time.Time) time.Time {
	if a.After(b) {
		return a
	}
	return b
}
