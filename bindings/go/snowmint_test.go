package snowmint_test

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"snowmint"
)

func TestAnIDIsAStringInJSON(t *testing.T) {
	const id = snowmint.ID(1<<53 + 1)
	written, err := json.Marshal(map[snowmint.ID]snowmint.ID{id: id})
	if want := `{"9007199254740993":"9007199254740993"}`; string(written) != want {
		t.Errorf("got %s and %v, want %s", written, err, want)
	}
	for text, want := range map[string]snowmint.ID{`"9007199254740993"`: id, `9007199254740993`: id, `null`: 0} {
		var read snowmint.ID
		if err := json.Unmarshal([]byte(text), &read); err != nil || read != want {
			t.Errorf("%s gave %d and %v", text, read, err)
		}
	}
	for _, text := range []string{`""`, `-1`, `9.007e15`, `"9223372036854775808"`, `"0x10"`, `true`} {
		if err := json.Unmarshal([]byte(text), new(snowmint.ID)); !errors.Is(err, snowmint.ErrInvalidID) {
			t.Errorf("%s gave %v", text, err)
		}
	}
}

// A lossy connection drops all that is written to it once it has been muted.
type lossy struct {
	net.Conn
	isMuted func() bool
}

func (m lossy) Write(data []byte) (int, error) {
	if m.isMuted() {
		return len(data), nil
	}
	return m.Conn.Write(data)
}

// The application and the client share a transport, whose HTTP/2 connection to a proxy goes silent.
func TestASilentHTTP2ConnectionCostsOneRequestAndNoCall(t *testing.T) {
	var grants, dials, mutedUpTo atomic.Int64
	proxy := httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		now := time.Now().UnixMilli()
		fmt.Fprintf(w, `{"node": "0", "node_bits": "0", "floor": "%d", "ceiling": "%d", "receipt": "%d",
			"tick_ms": 1, "time_shift": 12, "sequence_bits": 12}`, now, now+3000, grants.Add(1))
	}))
	proxy.EnableHTTP2 = true
	proxy.StartTLS()
	defer proxy.Close()
	shared := proxy.Client()
	shared.Transport.(*http.Transport).DialContext = func(_ context.Context, network, address string) (net.Conn, error) {
		number := dials.Add(1)
		connection, err := net.Dial(network, address)
		return lossy{connection, func() bool { return number <= mutedUpTo.Load() }}, err
	}

	var log bytes.Buffer
	config := snowmint.Config{HTTPClient: shared, Logger: slog.New(slog.NewTextHandler(&log, nil))}
	ids, err := config.Connect(context.Background(), proxy.URL)
	if err != nil {
		t.Fatal(err)
	}
	reply, err := shared.Get(proxy.URL)
	if err != nil || reply.ProtoMajor != 2 {
		t.Fatal(reply, err)
	}
	_, _ = io.Copy(io.Discard, reply.Body)
	mutedUpTo.Store(dials.Load())

	for enough := grants.Load() + 2; grants.Load() < enough; time.Sleep(10 * time.Millisecond) {
		if _, err := ids.NextID(); err != nil {
			t.Fatal(err)
		}
	}
	ids.Close()
	if lines := log.String(); strings.Count(lines, "level=WARN") != 1 || strings.Count(lines, "level=INFO") != 1 {
		t.Errorf("the outage did not log its start and its end:\n%s", lines)
	}
}
