package main

import (
	"encoding/json"
	"testing"

	"snowmint"
)

func TestAnOrderHasAnIDThatIsAStringInJSON(t *testing.T) {
	text := string(must(json.Marshal(newOrder(snowmint.ForTests(), "tea"))))
	if want := `{"id":"132271570944000000","item":"tea"}`; text != want {
		t.Errorf("got %s, want %s", text, want)
	}
}
