// Package recovery holds the vocabulary that every kind of source shares, and
// the order in which a source is looked at and recovered.
//
// A [Source] is pictured as immutable states in a [Store]. Comparing two states
// yields changes, which become events in a [Ledger]. An event points to an
// artifact: the states before and after it. To recover an event, the source
// merges those two with its present state (see [Merge]) into a [Plan].
//
// A [Keeper] ties the three together. It is the only code that writes states
// and events, and the only code that knows the order of an apply.
package recovery
