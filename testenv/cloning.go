package testenv

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"testing"
)

// CloningFolder returns an empty folder on a file system that can clone files.
// On Linux that is a loop-mounted XFS image with about 250 MB free. Where
// mounting is refused, the test is skipped with the reason.
func CloningFolder(tb testing.TB) string {
	tb.Helper()
	switch {
	case runtime.GOOS == "darwin":
		return tb.TempDir() // APFS
	case runtime.GOOS != "linux":
		skip(tb, "files cannot be cloned on "+runtime.GOOS)
	case os.Geteuid() != 0:
		skip(tb, "only root can mount an XFS image")
	}
	mkfs, err := exec.LookPath("mkfs.xfs")
	if err != nil {
		checkAvailable(tb, fmt.Errorf("mkfs.xfs is %w", errMissing))
	}
	const smallestXFS = 320 << 20
	dir := tb.TempDir()
	image, folder := filepath.Join(dir, "image"), filepath.Join(dir, "xfs")
	check(tb, os.Mkdir(folder, 0o700))
	check(tb, os.WriteFile(image, nil, 0o600))
	check(tb, os.Truncate(image, smallestXFS))
	_, err = output(command(mkfs, "-q", "-m", "reflink=1", image), nil)
	check(tb, err)
	if _, err := output(command("mount", "-o", "loop", image, folder), nil); err != nil {
		skip(tb, "an XFS image cannot be mounted: "+err.Error())
	}
	tb.Cleanup(func() {
		_, err := output(command("umount", "--lazy", folder), nil)
		check(tb, err)
	})
	return folder
}
