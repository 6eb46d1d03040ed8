//go:build !(linux && amd64)

package snowmint

import "time"

func systemMs() int64 { return time.Now().UnixMilli() }
