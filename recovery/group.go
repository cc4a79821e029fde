package recovery

import (
	"slices"
	"time"
)

const (
	// GroupWindow is how long a group of small changes stays open.
	GroupWindow = 60 * time.Second
	// surge is how much larger than the last one a repeated alert must be to stand alone.
	surge = 10
)

// Group is an event that is still collecting members.
type Group struct {
	Key    string    `json:"key"`
	Opened time.Time `json:"opened"`
	Event  Event     `json:"event"`
}

// Repeat remembers the last alert. A busy application can trip the same threshold
// at every look; only the first time is news.
type Repeat struct {
	Key  string    `json:"key"`
	Time time.Time `json:"time"`
	Size int64     `json:"size"`
}

func (r Repeat) covers(c Change, now time.Time) bool {
	return r.Key == c.Group && within(r.Time, now) && c.size() < surge*r.Size
}

// within reports whether now is in the window that began at start. A clock
// that has been set back ends the window too.
func within(start, now time.Time) bool {
	age := now.Sub(start)
	return age >= 0 && age < GroupWindow
}

// GroupsDue reports whether an open group has reached its age.
func (h Head) GroupsDue(now time.Time) bool {
	return slices.ContainsFunc(h.Groups, func(g Group) bool { return !within(g.Opened, now) })
}

// closeGroups turns the open groups into events.
func (c *Commit) closeGroups() {
	slices.SortStableFunc(c.Head.Groups, func(a, b Group) int { return a.Event.After.Time.Compare(b.Event.After.Time) })
	for _, g := range c.Head.Groups {
		g.Event.Time = g.Event.After.Time
		c.Events = append(c.Events, g.Event)
	}
	c.Head.Groups = nil
}

// add records the changes that one look found. They join the open groups only
// if all of them can, so that events stay in the order of what happened.
func (c *Commit) add(s Store, changes []Change, before, after State, exact bool) error {
	standAlone, mixes := false, c.Head.GroupsDue(after.Time)
	for _, ch := range changes {
		alert := ch.Severity != Info
		standAlone = standAlone || ch.Group == "" || alert && !c.Head.Alert.covers(ch, after.Time)
		mixes = mixes || slices.ContainsFunc(c.Head.Groups, func(g Group) bool {
			return g.Event.Loss == ch.Loss && g.Key != ch.Group
		})
		if alert {
			c.Head.Alert = Repeat{ch.Group, after.Time, ch.size()}
		}
	}
	if standAlone || mixes {
		c.closeGroups()
	}
	for _, ch := range changes {
		if err := c.join(s, ch, before, after, exact); err != nil {
			return err
		}
	}
	if standAlone {
		c.closeGroups()
	}
	return nil
}

func (c *Commit) join(s Store, ch Change, before, after State, exact bool) (err error) {
	groups := c.Head.Groups
	i := slices.IndexFunc(groups, func(g Group) bool { return ch.Group != "" && g.Key == ch.Group && g.Event.Loss == ch.Loss })
	if i < 0 {
		i = len(groups)
		groups = append(groups, Group{ch.Group, after.Time, Event{Description: ch.Description, Before: before, Exact: true}})
	} else {
		groups[i].Event.Add(ch.Description)
	}
	e := &groups[i].Event
	e.After, e.Exact = after, e.Exact && exact
	if ch.Detail != nil {
		e.Members++
		e.Artifact, err = appendStep(s, e.Artifact, Step{Before: before.Ref, After: after.Ref, Detail: ch.Detail, Time: after.Time, Origin: ch.Origin, Journal: ch.Journal})
	}
	c.Head.Groups = groups
	return err
}
