package recovery

// Verdict is what reversing a change means for one value.
type Verdict int

// The verdicts.
const (
	Leave   Verdict = iota // the value is as it was before
	PutBack                // the value is as the change left it
	Clash                  // later work has changed the value
)

// Merge is the one rule for files, cells and definitions alike.
func Merge[T any](before, after, now T, same func(a, b T) bool) Verdict {
	switch {
	case same(now, before), same(before, after):
		return Leave
	case same(now, after):
		return PutBack
	}
	return Clash
}

// Policy says what to do about conflicts.
type Policy string

// The policies.
const (
	Abort     Policy = ""          // change nothing at all
	Skip      Policy = "skip"      // keep the later work and recover the rest
	Overwrite Policy = "overwrite" // replace the later work, once it is saved
)

// ParsePolicy reads a policy as a user writes it.
func ParsePolicy(name string) (Policy, error) {
	switch p := Policy(name); p {
	case Abort, Skip, Overwrite:
		return p, nil
	}
	return "", Errorf(ErrUsage, "%q is no way to handle conflicts: use skip or overwrite", name)
}

// Stake is what overwriting a conflict would cost.
type Stake int

// The stakes.
const (
	SavedWork  Stake = iota // later work that is saved first
	Impossible              // nothing, since no overwriting would make room
	Uncaptured              // data of which there is no copy
)

// Outcome is what a plan does about one conflict.
type Outcome string

// The outcomes.
const (
	Blocks      Outcome = "blocks"
	Skipped     Outcome = "skipped"
	Overwritten Outcome = "overwritten"
)

// Resolve applies the policy to a conflict.
func (p Policy) Resolve(stake Stake) Outcome {
	switch {
	case p == Abort, p == Overwrite && stake == Uncaptured:
		return Blocks
	case p == Overwrite && stake == SavedWork:
		return Overwritten
	}
	return Skipped
}
