package write

import "os"

func takeOwner(*os.Root, string, string) error { return nil }

func setLinkTime(*os.Root, string, int64) error { return nil }
