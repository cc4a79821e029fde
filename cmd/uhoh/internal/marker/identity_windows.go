package marker

import "time"

func identity(string) (inode uint64, changed time.Time) { return 0, time.Time{} }
