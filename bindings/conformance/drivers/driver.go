// Lets the conformance suite drive the Go client.
package main

import (
	"bufio"
	"context"
	"fmt"
	"os"
	"strconv"
	"strings"
	"sync/atomic"
	"time"

	"snowmint"
)

func main() {
	var offsetMs atomic.Int64
	now := func() time.Time { return time.Now().Add(time.Duration(offsetMs.Load()) * time.Millisecond) }
	config := snowmint.Config{Token: os.Getenv("SNOWMINT_TOKEN"), Now: now}
	ids, err := config.Connect(context.Background(), os.Args[1:]...)
	if err != nil {
		fmt.Println("error", err)
		return
	}
	fmt.Println("ok")
	for commands := bufio.NewScanner(os.Stdin); commands.Scan(); {
		switch words := strings.Fields(commands.Text()); words[0] {
		case "mint":
			var lines []chan []byte
			for _, count := range words[1:] {
				line := make(chan []byte)
				lines = append(lines, line)
				go func() { line <- mint(ids, number(count)) }()
			}
			for _, line := range lines {
				fmt.Printf("%s\n", <-line)
			}
		case "ready":
			fmt.Println(ids.Ready() == nil)
		case "clock":
			offsetMs.Store(number(words[1]))
			fmt.Println("ok")
		case "close":
			ids.Close()
			fmt.Println("ok")
		}
	}
}

func mint(ids *snowmint.Client, count int64) (line []byte) {
	for range count {
		id, err := ids.NextID()
		if err != nil {
			return fmt.Append(line, "error ", err)
		}
		line = append(strconv.AppendInt(line, id, 10), ' ')
	}
	return line
}

func number(text string) int64 {
	n, err := strconv.ParseInt(text, 10, 64)
	if err != nil {
		panic(err)
	}
	return n
}
