package mysql

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"uhoh/dbguard/internal/engine"
)

const (
	probeInterval  = 50 * time.Millisecond
	tablesPerProbe = 50
)

// watcher ends a read as soon as it stands in the application's way.
//
// A statement that waits for an exclusive lock makes every newcomer to that
// table wait behind it. So a second connection keeps opening the pinned tables:
// if it has to wait, someone is waiting for us. This needs no privilege, and is
// not fooled by waits elsewhere on the server.
type watcher struct {
	cancel context.CancelFunc
	done   chan struct{}
	cause  error

	mu     sync.Mutex
	pinned []string
	// readers are the connections to end.
	readers []*conn
}

func (d *database) watch(ctx context.Context, reading *conn) (*watcher, error) {
	probe, err := d.enter(ctx, "SET wait_timeout = 60 /*M! , lock_wait_timeout = 0 */")
	if err != nil {
		return nil, err
	}
	w := &watcher{done: make(chan struct{}), readers: []*conn{reading}}
	ctx, w.cancel = context.WithCancel(ctx)
	go func() {
		defer close(w.done)
		defer probe.close()
		if err := w.run(ctx, probe); err != nil {
			w.cause = fmt.Errorf("%w: gave way to a statement that needs a table to itself", engine.ErrRetry)
			if !hasCode(err, busyCodes...) {
				w.cause = spoiled(err)
			}
			w.mu.Lock()
			defer w.mu.Unlock()
			for _, c := range w.readers {
				_ = c.socket.Close() // this works even while it is busy with the rows it already has
			}
		}
	}()
	return w, nil
}

func (w *watcher) add(table string) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.pinned = append(w.pinned, "(SELECT 1 FROM "+quoteName(table)+" WHERE 0)")
}

// alsoEnd adds a connection that reads pinned tables.
func (w *watcher) alsoEnd(reading *conn) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.readers = append(w.readers, reading)
}

func (w *watcher) run(ctx context.Context, probe *conn) error {
	for pause := probeInterval; ; {
		select {
		case <-ctx.Done():
			return nil
		case <-time.After(pause):
		}
		w.mu.Lock()
		pinned := w.pinned
		w.mu.Unlock()
		start := time.Now()
		for some := range slices.Chunk(pinned, tablesPerProbe) {
			// MySQL cannot wait less than a second for a lock, but it can for a query.
			// The probe is not cancelled, since the server would log an aborted connection.
			sql := "SELECT /*+ MAX_EXECUTION_TIME(250) */ " + strings.Join(some, ", ")
			bounded, cancel := context.WithTimeout(context.WithoutCancel(ctx), defaultDialTimeout)
			err := probe.exec(bounded, sql)
			cancel()
			if err != nil {
				return err
			}
		}
		pause = min(max(probeInterval, 4*time.Since(start)), 8*probeInterval)
	}
}

// stop returns why the read was ended, if it was.
func (w *watcher) stop() error {
	w.cancel()
	<-w.done
	return w.cause
}
