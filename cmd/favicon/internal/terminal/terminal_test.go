package terminal

import (
	"encoding/json"
	"strings"
	"testing"
)

const hostile = "café\x1b[2J\n\u009b\u202e\x7f\U000e0001"

func TestText(t *testing.T) {
	if got, want := Text(hostile+"\x9b"), `café\x1b[2J\n\u009b\u202e\x7f\U000e0001`+"\uFFFD"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestWriteJSON(t *testing.T) {
	var out strings.Builder
	if err := WriteJSON(&out, hostile+"&"); err != nil {
		t.Fatal(err)
	}
	if want := `"café\u001b[2J\n\u009b\u202e\u007f\udb40\udc01&"` + "\n"; out.String() != want {
		t.Errorf("got %s, want %s", out.String(), want)
	}
	var back string
	if err := json.Unmarshal([]byte(out.String()), &back); err != nil || back != hostile+"&" {
		t.Errorf("read back %q, %v", back, err)
	}
}
