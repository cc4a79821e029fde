package livefile

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"time"

	"uhoh/dbguard/internal/engine"
)

// ErrForeign marks a file that does not start as a SQLite database does.
var ErrForeign = errors.New("not a SQLite database, or an encrypted one")

// Copied describes a copy.
type Copied struct {
	// Missing says that there was no file to copy.
	Missing bool
	// Version is the file's version from before the copy.
	Version string
	WAL     bool
	// Position names the copy's content as a Tail would. It is empty unless the file is in WAL mode.
	Position engine.Position
}

// Copy writes the database as of one commit to the new file target. An
// unfinished transaction's journal is copied beside it, for SQLite to roll back
// when it opens the copy. A copy that a write may have torn is engine.ErrRetry.
func (f File) Copy(ctx context.Context, target string) (Copied, error) {
	gate := f.gate()
	if !gate.TryRLock() {
		return Copied{}, engine.ErrRetry
	}
	defer gate.RUnlock()
	before, err := f.awaitCalm(ctx)
	if err != nil {
		return Copied{}, err
	}
	copied := Copied{Missing: !before.db.exists(), Version: before.version(), WAL: before.walMode()}
	if copied.Missing {
		return copied, nil
	}
	if before.foreign() && !before.hotJournal() {
		return copied, fmt.Errorf("%s is %w", f, ErrForeign)
	}
	if copied.Position, err = f.copyFiles(ctx, before, target); err != nil {
		return copied, err
	}
	return copied, f.confirm(before)
}

// awaitCalm waits briefly for a moment from which any write to the database file will show.
func (f File) awaitCalm(ctx context.Context) (glance, error) {
	const attempts = 20
	for range attempts {
		g, err := f.glance()
		wait := g.db.unsettled()
		if err != nil || wait == 0 || g.hasWAL() {
			return g, err
		}
		select {
		case <-ctx.Done():
			return g, ctx.Err()
		case <-time.After(wait):
		}
	}
	return glance{}, engine.ErrRetry
}

func (f File) copyFiles(ctx context.Context, g glance, target string) (engine.Position, error) {
	if err := f.copyFile(ctx, "", target); err != nil {
		return "", err
	}
	if g.hotJournal() {
		return "", f.copyFile(ctx, JournalSuffix, target)
	}
	if !g.hasWAL() && !g.walMode() {
		return "", nil
	}
	out, err := os.OpenFile(target, os.O_WRONLY, 0)
	if err != nil {
		return "", err
	}
	position := g.db.position()
	if g.hasWAL() {
		position, err = f.overlayWAL(g.wal.header, out)
	}
	if err == nil {
		_, err = out.WriteAt([]byte(withoutWAL), formatOffset)
	}
	return position, errors.Join(err, out.Close())
}

func (f File) copyFile(ctx context.Context, suffix, target string) error {
	const step = 64 << 20
	in, err := f.open(suffix)
	if err != nil {
		return err
	}
	if in == nil {
		return engine.ErrRetry
	}
	defer closeQuietly(in)
	out, err := os.OpenFile(target+suffix, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return err
	}
	for err == nil {
		if err = ctx.Err(); err == nil {
			_, err = io.CopyN(out, in, step)
		}
	}
	if errors.Is(err, io.EOF) {
		err = nil
	}
	return errors.Join(err, out.Close())
}

// confirm checks that nothing since the glance before can have torn the copy.
func (f File) confirm(before glance) error {
	// A writer that keeps its journal in memory shows only by its lock. That is
	// asked first, since the file changes before the writer lets go.
	hiddenWriter := !before.walMode() && !before.journal.exists() && f.lockedExclusively()
	after, err := f.glance()
	if err != nil {
		return err
	}
	var intact bool
	switch {
	case before.hotJournal():
		intact = after.db == before.db && after.journal == before.journal
	case before.hasWAL():
		// A checkpoint only writes pages that the log holds until its header changes.
		intact = after.db.identity == before.db.identity && after.wal.header == before.wal.header
	default:
		intact = after.db == before.db && !hiddenWriter
	}
	if !intact {
		return engine.ErrRetry
	}
	return nil
}

// EachChunk reads the database file from start to end, whatever is written to it meanwhile.
func (f File) EachChunk(ctx context.Context, chunk []byte, visit func(offset int64, data []byte) error) error {
	gate := f.gate()
	if !gate.TryRLock() {
		return engine.ErrRetry
	}
	defer gate.RUnlock()
	file, err := f.open("")
	if err != nil {
		return err
	}
	if file == nil {
		return engine.ErrRetry
	}
	defer closeQuietly(file)
	for offset := int64(0); ctx.Err() == nil; offset += int64(len(chunk)) {
		n, err := file.ReadAt(chunk, offset)
		if err != nil && !errors.Is(err, io.EOF) {
			return err
		}
		if err := visit(offset, chunk[:n]); err != nil || n < len(chunk) {
			return err
		}
	}
	return ctx.Err()
}
