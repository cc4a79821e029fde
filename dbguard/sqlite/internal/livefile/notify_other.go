//go:build !linux

package livefile

// Outside Linux there are no notifications. A watcher opens every file in
// the folder there, and to close the database would drop a recovery's locks.

func hearAll() {}

func (*watch) attach(File) bool { return false }

func (*watch) detach() {}

func (File) awaitNotifications() {}
