package snowmint

import "syscall"

// systemMs reads only the wall clock, and without entering the kernel. time.Now would read the
// monotonic clock too, which takes as long again.
func systemMs() int64 {
	var now syscall.Timeval
	_ = syscall.Gettimeofday(&now) // It fails only for a bad pointer.
	return now.Sec*1000 + now.Usec/1000
}
