package favicon_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log"
	"net/http"
	"time"

	"github.com/favicon/favicon"
	"github.com/favicon/favicon/favicontest"
)

func Example() {
	icon, err := favicon.Discover(context.Background(), "go.dev")
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(icon.URL, icon.Format, icon.Width)
}

// A test needs no socket and no change of policy, and can see what was asked.
func Example_fakeSite() {
	web := favicontest.New(favicontest.Pages{
		"https://example.com/":      favicontest.HTML(`<link rel="icon" href="/i.png">`),
		"https://example.com/i.png": favicontest.PNG(32),
	})
	icon, err := favicon.Discover(context.Background(), "https://news.example.com/story", favicon.WithClient(web.Client()))
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(icon.Format, icon.Width)
	fmt.Println(web.URLs())
	// Output:
	// image/png 32
	// [https://example.com/robots.txt https://example.com/ https://example.com/i.png]
}

func ExampleWithClient() {
	transport := favicontest.New(favicontest.Pages{"https://example.com/favicon.ico": favicontest.ICO(16, 48)}) // or any other
	client := &http.Client{Transport: transport, Timeout: 5 * time.Second}

	icon, err := favicon.Discover(context.Background(), "example.com",
		favicon.WithClient(client), favicon.WithPolicy(favicon.Policy{Agent: "AcmeBot"}))
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(icon.URL, icon.Width)
	// Output: https://example.com/favicon.ico 48
}

// An Icon can be stored anywhere as JSON. Handing it back later spares the download if it has not changed.
func ExampleWithPrevious() {
	ctx := context.Background()
	client := favicon.WithClient(favicontest.New(favicontest.Pages{"https://example.com/favicon.ico": favicontest.ICO(32)}).Client())

	icon, err := favicon.Discover(ctx, "example.com", client)
	if err != nil {
		log.Fatal(err)
	}
	stored, err := json.Marshal(icon)
	if err != nil {
		log.Fatal(err)
	}

	var previous favicon.Icon
	if err := json.Unmarshal(stored, &previous); err != nil {
		log.Fatal(err)
	}
	fresh, err := favicon.Discover(ctx, "example.com", client, favicon.WithPrevious(&previous), favicon.WithTrace(func(step favicon.Step) {
		if step.Kind == favicon.StepIcon {
			fmt.Println(step.Status, step.Note)
		}
	}))
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(fresh.Width)
	// Output:
	// 304 unchanged
	// 32
}

func ExampleDiscover_errors() {
	web := favicontest.New(favicontest.Pages{"https://example.com/robots.txt": favicontest.Text("User-agent: *\nDisallow: /")})
	_, err := favicon.Discover(context.Background(), "example.com", favicon.WithClient(web.Client()))

	fmt.Println(errors.Is(err, favicon.ErrNotFound), errors.Is(err, favicon.ErrDisallowed))
	fmt.Println(err)
	// Output:
	// true true
	// favicon: example.com: no icon found: https://example.com/: disallowed by robots.txt: line 2, "Disallow: /" (Policy.Robots); https://example.com/favicon.ico: status 404 Not Found
}

func ExampleDomain() {
	for _, referrer := range []string{"https://mail.google.com/x", "alice.github.io/notes"} {
		fmt.Println(favicon.Domain(referrer))
	}
	// Output:
	// google.com <nil>
	// alice.github.io <nil>
}
