package snowmint_test

import (
	"context"
	"errors"
	"os"
	"sync"
	"testing"
	"time"

	"snowmint"
)

// textbook has 20 sequence bits, so that it too stays below its cap.
type textbook struct {
	mu               sync.Mutex
	lastMs, sequence int64
}

func (t *textbook) NextID() (int64, error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	now := time.Now().UnixMilli()
	if now < t.lastMs {
		return 0, errors.New("the clock went back")
	}
	if now > t.lastMs {
		t.sequence = 0
	} else if t.sequence = (t.sequence + 1) & 0xfffff; t.sequence == 0 {
		for now == t.lastMs {
			now = time.Now().UnixMilli()
		}
	}
	t.lastMs = now
	return (now-1767225600000)<<24 | 1<<20 | t.sequence, nil
}

// BenchmarkNextID times the client beside the textbook generator. Run it with -cpu 1,2.
func BenchmarkNextID(b *testing.B) {
	ids, err := snowmint.Connect(context.Background(), os.Getenv("SNOWMINT_URL"))
	if err != nil {
		b.Fatalf("set SNOWMINT_URL to a service: %v", err)
	}
	defer ids.Close()
	b.Run("snowmint", func(b *testing.B) { measure(b, ids.NextID) })
	b.Run("textbook", func(b *testing.B) { measure(b, new(textbook).NextID) })
}

func measure(b *testing.B, nextID func() (int64, error)) {
	b.RunParallel(func(calls *testing.PB) {
		for last := int64(0); calls.Next(); {
			id, err := nextID()
			if id <= last {
				b.Errorf("%d came after %d: %v", id, last, err)
				return
			}
			last = id
		}
	})
}
