package survey_test

import (
	"context"
	"fmt"
	"log"
	"strings"
	"time"

	"github.com/favicon/favicon/favicontest"
	"github.com/favicon/favicon/survey"
)

func ExampleZone() {
	file := strings.NewReader("$ORIGIN org.\n@ NS a.nic\nexample NS ns1.example\nns1.example A 192.0.2.1\n")
	for name, err := range survey.Zone(file, "") {
		if err != nil {
			log.Fatal(err)
		}
		fmt.Println(name)
	}
	// Output: example.org
}

func ExampleWalk() {
	web := favicontest.New(favicontest.Pages{
		"https://www.campus.edu/": favicontest.HTML(`<a href="https://cs.campus.edu/">CS</a> <a href="https://example.com/">Pizza</a>`),
		"https://cs.campus.edu/":  favicontest.HTML(`<a href="/gone">Staff</a>`),
	})
	walk := survey.Walk{
		Start:  []string{"www.campus.edu"},
		Depth:  2,
		Rule:   survey.Rule{Follow: []string{"*.campus.edu"}},
		Delay:  time.Millisecond,
		Client: web.Client(),
	}
	for page, err := range walk.Pages(context.Background()) {
		if err != nil {
			log.Fatal(err)
		}
		fmt.Println(page.URL, page.Err)
	}
	// Output:
	// https://www.campus.edu/ <nil>
	// https://cs.campus.edu/ <nil>
	// https://cs.campus.edu/gone status 404 Not Found
}
