// Lets the conformance suite drive the Go client.
package main

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/url"
	"os"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"snowmint"
)

var offsetMs atomic.Int64

func main() {
	ids, err := connect(os.Args[1:])
	if fmt.Println(outcome("ok", err)); err != nil {
		return
	}
	for commands := bufio.NewScanner(os.Stdin); commands.Scan(); {
		fmt.Println(obey(ids, strings.Fields(commands.Text())))
	}
}

func connect(urls []string) (*snowmint.Client, error) {
	offset := func() time.Duration { return time.Duration(offsetMs.Load()) * time.Millisecond }
	if len(urls) == 0 {
		start := time.Date(2027, 1, 1, 0, 0, 0, 0, time.UTC)
		return snowmint.Config{Now: func() time.Time { return start.Add(offset()) }}.ForTests(), nil
	}
	name, _ := url.PathUnescape(os.Getenv("CLIENT_NAME"))
	now := func() time.Time { return time.Now().Add(offset()) }
	return snowmint.Config{Token: os.Getenv("SNOWMINT_TOKEN"), Name: name, Now: now}.Connect(context.Background(), urls...)
}

func obey(ids *snowmint.Client, words []string) string {
	switch words[0] {
	case "mint":
		var callers sync.WaitGroup
		lines := make([]string, len(words)-1)
		for caller, count := range words[1:] {
			callers.Add(1)
			go func() { lines[caller] = mint(ids, number(count)); callers.Done() }()
		}
		callers.Wait()
		return strings.Join(lines, "\n")
	case "ready":
		return fmt.Sprint(ids.Ready() == nil)
	case "health":
		h := ids.Health()
		node := strings.Replace(fmt.Sprint(h.Node), "-1", "-", 1)
		return fmt.Sprintf("%t %s %d %d %s", h.Ready, node, h.GrantLeft.Milliseconds(), h.Lead.Milliseconds(), cmp.Or(h.LastError, "-"))
	case "decode":
		parts, err := ids.Decode(snowmint.ID(number(words[1])))
		return outcome(fmt.Sprint(parts.Time.UnixMilli(), parts.Node, parts.Sequence), err)
	case "bounds":
		first, last, err := ids.Bounds(moment(words[1]), moment(words[2]))
		if first > last {
			return "-"
		}
		return outcome(fmt.Sprint(first, last), err)
	case "clock":
		offsetMs.Store(number(words[1]))
	case "suspend":
		ids.Suspend()
	case "resume":
		return outcome("ok", ids.Resume(context.Background()))
	case "close":
		return outcome("ok", ids.Close())
	}
	return "ok"
}

func mint(ids *snowmint.Client, count int64) string {
	var line []byte
	for range count {
		id, err := ids.NextID()
		if err != nil {
			return string(line) + outcome("", err)
		}
		line = append(strconv.AppendInt(line, id, 10), ' ')
	}
	return string(line)
}

func outcome(answer string, err error) string {
	if err == nil {
		return answer
	}
	// An ended grant wraps its cause, so it comes first.
	codes := strings.Fields("GRANT_ENDED UNAVAILABLE REFUSED SUSPENDED CLOSED CLOCK")
	kinds := []error{snowmint.ErrGrantEnded, snowmint.ErrUnavailable, snowmint.ErrRefused, snowmint.ErrSuspended, snowmint.ErrClosed, snowmint.ErrClock}
	for index, kind := range kinds {
		if errors.Is(err, kind) {
			return fmt.Sprintf("error %s %v", codes[index], err)
		}
	}
	return fmt.Sprint("error INVALID ", err)
}

func moment(word string) time.Time {
	if word == "-" {
		return time.Time{}
	}
	return time.UnixMilli(number(word))
}

func number(text string) int64 {
	n, err := strconv.ParseInt(text, 10, 64)
	if err != nil {
		panic(err)
	}
	return n
}
