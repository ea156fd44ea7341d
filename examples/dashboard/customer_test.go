package main

import "testing"

func TestSources(t *testing.T) {
	for _, test := range []struct{ referrer, row, site string }{
		{"https://images.search.example/a?b", "search.example", "search.example"},
		{"https://Blog.Acme.example/launch", "blog.acme.example", "blog.acme.example"},
		{"https://acme.example.other.example/", "other.example", "other.example"},
		{"android-app://com.google.android.gm/", "google.com", "google.com"},
		{" Newsletter", "newsletter", "postbox.example"},
		{"", direct, ""},
		{"spring sale", other, ""},
	} {
		row := sampleCustomer.source(test.referrer)
		if row != test.row {
			t.Errorf("%q is in row %q, want %q", test.referrer, row, test.row)
		}
		// Track gets the referrer and the page asks for the row, so both must lead to one site.
		for _, ref := range []string{test.referrer, row} {
			if site, _ := policy().Site(sampleCustomer.alias(ref)); site != test.site {
				t.Errorf("%q has the icon of %q, want %q", ref, site, test.site)
			}
		}
	}
}
