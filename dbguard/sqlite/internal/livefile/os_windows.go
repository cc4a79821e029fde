package livefile

import (
	"fmt"
	"io/fs"
	"os"

	"golang.org/x/sys/windows"
)

// openShared opens a file without keeping the application from deleting it, as os.Open would.
func openShared(path string) (*os.File, error) {
	name, err := windows.UTF16PtrFromString(path)
	if err != nil {
		return nil, err
	}
	const share = windows.FILE_SHARE_READ | windows.FILE_SHARE_WRITE | windows.FILE_SHARE_DELETE
	handle, err := windows.CreateFile(name, windows.GENERIC_READ, share, nil, windows.OPEN_EXISTING, windows.FILE_ATTRIBUTE_NORMAL, 0)
	if err != nil {
		return nil, &fs.PathError{Op: "open", Path: path, Err: err}
	}
	return os.NewFile(uintptr(handle), path), nil
}

func stat(file *os.File) (stamp, error) {
	var s windows.ByHandleFileInformation
	err := windows.GetFileInformationByHandle(windows.Handle(file.Fd()), &s)
	return stamp{
		identity: fmt.Sprint(s.VolumeSerialNumber, s.FileIndexHigh, s.FileIndexLow),
		size:     int64(s.FileSizeHigh)<<32 | int64(s.FileSizeLow),
		modified: s.LastWriteTime.Nanoseconds(),
	}, err
}

func owner(fs.FileInfo) (uid, gid int) { return 0, 0 }

// lockedExclusively is false because Windows cannot test a lock without taking it.
func (File) lockedExclusively() bool { return false }

// Blocker returns "" because Windows does not tell who holds a lock.
func (File) Blocker() string { return "" }
