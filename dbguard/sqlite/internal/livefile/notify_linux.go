package livefile

import (
	"bytes"
	"encoding/binary"
	"os"
	"path/filepath"
	"runtime"
	"sync"
	"time"

	"golang.org/x/sys/unix"
)

// IN_MASK_ADD keeps a folder that is added again from being deaf for a moment.
const notifications = unix.IN_CREATE | unix.IN_MODIFY | unix.IN_DELETE | unix.IN_MOVE | unix.IN_DELETE_SELF | unix.IN_MOVE_SELF |
	unix.IN_EXCL_UNLINK | unix.IN_ONLYDIR | unix.IN_MASK_ADD

// notifier serves the whole process, since a user may only have so many. It is
// not fsnotify, which cannot say when all notifications so far have been delivered.
type notifier struct {
	fd      int
	watches map[*watch]bool
	buffer  [16 << 10]byte
}

// sharedNotifier is nil where the system has none to spare.
var sharedNotifier = sync.OnceValue(func() *notifier {
	fd, err := unix.InotifyInit1(unix.IN_CLOEXEC | unix.IN_NONBLOCK)
	if err != nil {
		return nil
	}
	n := &notifier{fd: fd, watches: map[*watch]bool{}}
	go n.listen()
	return n
})

// listen waits in the kernel, since Go's poller may be left unasked for longer than a log lasts.
func (n *notifier) listen() {
	// A thread that asks for the shortest time slice is woken ahead of busy ones, from Linux 6.12 on.
	runtime.LockOSThread()
	if policy, err := unix.SchedGetAttr(0, 0); err == nil {
		policy.Runtime = uint64(100 * time.Microsecond)
		_ = unix.SchedSetAttr(0, policy, 0)
	}
	for queue := []unix.PollFd{{Fd: int32(n.fd), Events: unix.POLLIN}}; ; {
		_, _ = unix.Poll(queue, -1) // if it is interrupted, there is nothing to hear
		watching.Lock()
		n.hearAll()
		watching.Unlock()
	}
}

// hearAll tells the watches all that has happened. It needs watching.
func hearAll() { sharedNotifier().hearAll() }

func (n *notifier) hearAll() {
	for again := true; again; {
		for n.read() {
		}
		again = false
		for w := range n.watches {
			again = w.catch() || again
		}
	}
}

// read reports whether more notifications may be waiting.
func (n *notifier) read() (more bool) {
	size, err := unix.Read(n.fd, n.buffer[:])
	for data := n.buffer[:max(size, 0)]; len(data) >= unix.SizeofInotifyEvent; {
		folder, mask := int(int32(binary.NativeEndian.Uint32(data))), binary.NativeEndian.Uint32(data[4:])
		end := unix.SizeofInotifyEvent + binary.NativeEndian.Uint32(data[12:])
		name := string(bytes.TrimRight(data[unix.SizeofInotifyEvent:end], "\x00"))
		for w := range n.watches {
			if what := interpret(w.file, name, mask); what != nothing && (w.folder == folder || mask&unix.IN_Q_OVERFLOW != 0) {
				w.hear(what)
				w.bell.Ring()
			}
		}
		data = data[end:]
	}
	return err == unix.EINTR || size > len(n.buffer)-unix.SizeofInotifyEvent-unix.NAME_MAX-1
}

func interpret(file File, name string, mask uint32) happening {
	base := filepath.Base(string(file))
	isFile, isLog := name == base, name == base+WALSuffix
	switch {
	case isLog && mask == unix.IN_CREATE:
		return logMade
	case isLog && mask == unix.IN_MODIFY:
		return logWritten
	case isLog && mask == unix.IN_DELETE:
		return logDeleted
	case isFile && mask == unix.IN_MODIFY:
		return fileWritten
	case isFile && (mask == unix.IN_DELETE || mask == unix.IN_MOVED_FROM):
		return fileDeleted
	case isFile || isLog || name == "":
		return somethingElse
	}
	return nothing
}

// attach reports whether notifications of file will come. It may be called again, which is needed once the folder has been made anew.
func (w *watch) attach(file File) bool {
	n := sharedNotifier()
	if n == nil {
		return false
	}
	watching.Lock()
	defer watching.Unlock()
	folder, err := unix.InotifyAddWatch(n.fd, file.folder(), notifications)
	if err != nil {
		n.remove(w, -1)
		return false
	}
	if file != w.file || folder != w.folder {
		n.remove(w, folder)
		w.file, w.folder, n.watches[w] = file, folder, true
	}
	return true
}

func (w *watch) detach() {
	if n := sharedNotifier(); n != nil {
		watching.Lock()
		defer watching.Unlock()
		n.remove(w, -1)
	}
}

// remove stops watching a folder that is left without a watch, unless that is the one to keep.
func (n *notifier) remove(w *watch, keep int) {
	if !n.watches[w] {
		return
	}
	n.hearAll()
	w.hear(somethingElse)
	delete(n.watches, w)
	unused := w.folder != keep
	for other := range n.watches {
		unused = unused && other.folder != w.folder
	}
	if w.file = ""; unused {
		_, _ = unix.InotifyRmWatch(n.fd, uint32(w.folder)) // it fails if the folder is gone
	}
}

// awaitNotifications returns once every finished change to a name in the file's folder has been
// notified. Linux does that under the folder's lock, which a listing has to take.
func (f File) awaitNotifications() {
	if folder, err := os.Open(f.folder()); err == nil {
		_, _ = folder.Readdirnames(1)
		closeQuietly(folder)
	}
}
