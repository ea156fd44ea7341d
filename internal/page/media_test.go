package page

import "testing"

func TestMatchesScreen(t *testing.T) {
	for media, want := range map[string]bool{
		"": true, "all": true, "only SCREEN": true, "print, screen": true, "not print": true, "(min-width: 600px)": true,
		"not all and (max-width: 600px)": true, "(prefers-color-scheme:light)": true, "not (prefers-color-scheme: dark)": true,
		"not all and (prefers-color-scheme: dark)": true, "(prefers-color-scheme: no-preference), (prefers-color-scheme: light)": true,
		"print": false, "only print and (color)": false, "none": false, "not screen": false, "not all": false,
		"screen and ( prefers-color-scheme : DARK )": false, "(prefers-color-scheme: no-preference)": false,
		"not (prefers-color-scheme: light)": false, "(forced-colors: active)": false, "print, (prefers-contrast: more)": false,
	} {
		if got := MatchesScreen(media); got != want {
			t.Errorf("MatchesScreen(%q) = %v", media, got)
		}
	}
}
