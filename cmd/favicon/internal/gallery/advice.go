package gallery

import (
	"net/http"
	"slices"

	"github.com/favicon/favicon"
)

// advice answers the failure that stands most directly between a site and a tile. It goes by the steps alone, since
// the lookup's outcome tells more of the network than they do.
func (g *gallery) advice(steps []step) string {
	anyStep := func(is func(step) bool) bool { return slices.ContainsFunc(steps, is) }
	has := func(c cause) bool { return anyStep(func(s step) bool { return s.cause == c }) }
	named := func(c cause) bool { return anyStep(func(s step) bool { return s.cause == c && s.named }) }
	read := anyStep(func(s step) bool {
		return s.kind == favicon.StepPage && (s.status/100 == 2 || s.status == http.StatusUnauthorized && !s.Failed())
	})
	unread := func(c cause) bool {
		return !read && anyStep(func(s step) bool { return s.cause == c && s.kind == favicon.StepPage })
	}
	reached := anyStep(func(s step) bool { return !s.unreached() })
	terms := g.terms()
	const again = " and submit it again."

	switch {
	case named(badCertificate), has(badCertificate) && !reached:
		return "The site’s certificate is not valid. Install one that browsers trust," + again
	case !reached:
		return "The site could not be reached. Check the spelling, and that it is open to the public."
	case has(tooManyBytes):
		return "The icon’s file is too large. Make it " + terms.MaxBytes + " or less," + again
	case has(tooManyPixels):
		return "The icon’s picture is too large. Scale it down, to 64 pixels a side for instance," + again
	case has(formatOff):
		return "This index does not take the icon’s format. Add a copy as " + terms.Formats + "," + again
	case has(damaged):
		return "The icon is damaged, blank or cannot be drawn. Export it afresh as " + terms.Formats + "," + again
	case has(offDomain):
		return "The icon is on another domain. Serve a copy from the site’s own," + again
	case has(removed):
		return "The site leads to an address that its owner had removed from this index."
	case has(signIn):
		return "The site leads to a sign-in page on another domain, whose icon is not its own. Make /favicon.ico open to everyone," + again
	case has(noAnswer):
		return "The site did not answer properly. Try again later."
	case has(disallowed):
		return "The site’s robots.txt keeps the robot away. The page about the robot shows how to let it in."
	case named(refusal), unread(refusal):
		return "The site refuses the robot. A firewall or a bot filter may be the cause."
	case named(noServer):
		return "The site leads to a server that could not be reached. Correct that link or redirect," + again
	case named(missing), named(noImage), named(other):
		return "The page names an icon, but no image is at that address. Correct the link," + again
	case unread(missing):
		return "There is no page at that address. Check the spelling."
	case unread(other):
		return "The page could not be read. The steps below say why."
	}
	where := ""
	if terms.SameDomain {
		where = " on the site’s own domain"
	}
	return "Put an icon at /favicon.ico, or name one" + where + ` in a <link rel="icon"> tag,` + again
}
