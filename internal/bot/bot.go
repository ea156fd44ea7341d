// Package bot holds the name under which the robot introduces itself.
package bot

import (
	"slices"
	"strings"
)

// Agent is the default token in robots.txt.
const Agent = "FaviconBot"

// Page tells site owners what the robot does and how to keep it away.
const Page = "https://github.com/favicon/favicon/blob/main/docs/site-owners.md"

// UserAgent returns the header for agent. Each comment, such as "monitor", comes before the page.
func UserAgent(agent string, comments ...string) string {
	return "Mozilla/5.0 (compatible; " + agent + "/1.0; " + strings.Join(append(slices.Clip(comments), "+"+Page), "; ") + ")"
}
