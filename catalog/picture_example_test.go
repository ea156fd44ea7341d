package catalog_test

import (
	"context"
	"fmt"
	"log"

	"github.com/favicon/favicon/catalog"
	"github.com/favicon/favicon/favicontest"
)

func ExampleCatalog_Picture() {
	web := favicontest.New(favicontest.Pages{"https://example.com/favicon.ico": favicontest.ICO(32)})
	ctx, icons := context.Background(), catalog.New(new(catalog.MemoryStore), catalog.Config{Client: web.Client()})
	if _, err := icons.Get(ctx, "example.com"); err != nil { // Picture itself never visits a site
		log.Fatal(err)
	}

	picture, err := icons.Picture(ctx, "example.com", catalog.PictureOptions{Size: 32, Theme: catalog.ThemeDark})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("%s %v %.22s...\n", picture.Type, picture.Fallback, picture.DataURI())
	// Output: image/png false data:image/png;base64,...
}
