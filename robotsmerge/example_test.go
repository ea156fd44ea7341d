package robotsmerge_test

import (
	"context"
	"log"

	"github.com/favicon/favicon/robotsmerge"
)

func ExampleMerge() {
	merged, err := robotsmerge.Merge(context.Background(), "base.txt", "home")
	if err != nil {
		log.Fatal(err)
	}
	for _, omission := range merged.Omitted {
		log.Printf("%q line %d: %s", omission.File, omission.Line, omission.Reason)
	}
	if err := merged.WriteFile("robots.txt"); err != nil {
		log.Fatal(err)
	}
}
