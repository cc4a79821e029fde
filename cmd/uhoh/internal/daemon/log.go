package daemon

import (
	"os"
	"path/filepath"
)

// largestLog is the size at which the log becomes daemon.log.1.
const largestLog = 4 << 20

// LogPath returns the log of the data directory dir.
func LogPath(dir string) string { return filepath.Join(dir, "daemon.log") }

// LogFile appends to a file, keeping one older one. Lines are rare, so it is opened for each.
type LogFile string

func (path LogFile) Write(line []byte) (int, error) {
	if info, err := os.Stat(string(path)); err == nil && info.Size() > largestLog {
		_ = os.Rename(string(path), string(path)+".1") // at worst it goes on growing
	}
	f, err := os.OpenFile(string(path), os.O_CREATE|os.O_APPEND|os.O_WRONLY, 0o600)
	if err != nil {
		return 0, err
	}
	defer f.Close()
	return f.Write(line)
}
