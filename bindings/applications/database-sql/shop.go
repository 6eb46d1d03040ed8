// Inserts orders, and counts them by their time. The arguments are the two servers' URLs.
package main

import (
	"context"
	"database/sql"
	"fmt"
	"log"
	"os"
	"time"

	_ "github.com/lib/pq"

	"snowmint"
)

type order struct {
	ID   snowmint.ID `json:"id"`
	Item string      `json:"item"`
}

func newOrder(ids *snowmint.Client, item string) order {
	return order{snowmint.ID(must(ids.NextID())), item}
}

func main() {
	ids := must(snowmint.Connect(context.Background(), os.Args[1]))
	defer ids.Close()
	database := must(sql.Open("postgres", os.Args[2]))
	first, last, err := ids.Bounds(time.Now(), time.Time{})
	check(err)
	for range 100 {
		o := newOrder(ids, "database/sql")
		var stored snowmint.ID
		check(database.QueryRow("INSERT INTO orders VALUES ($1, $2) RETURNING id", o.ID, o.Item).Scan(&stored))
		if stored != o.ID {
			log.Fatalf("%d came back as %d", o.ID, stored)
		}
	}
	var count int
	check(database.QueryRow("SELECT count(*) FROM orders WHERE id BETWEEN $1 AND $2", first, last).Scan(&count))
	fmt.Println(count)
}

func must[T any](value T, err error) T {
	check(err)
	return value
}

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}
