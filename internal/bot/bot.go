// Package bot holds the robot's name and the defaults of its Policy, for the packages that must agree on them.
package bot

import (
	"slices"
	"strings"
	"time"
)

// The defaults of the Policy fields of these names.
const (
	Agent    = "FaviconBot"
	MaxBytes = 102400
	Size     = 32
	Timeout  = 30 * time.Second
)

// Page tells site owners what the robot does and how to keep it away.
const Page = "https://github.com/favicon/favicon/blob/main/docs/site-owners.md"

// UserAgent returns the header for agent. Each comment, such as "monitor", comes before the page.
func UserAgent(agent string, comments ...string) string {
	return "Mozilla/5.0 (compatible; " + agent + "/1.0; " + strings.Join(append(slices.Clip(comments), "+"+Page), "; ") + ")"
}
