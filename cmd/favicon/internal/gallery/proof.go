package gallery

import (
	"context"
	"crypto/rand"
	"errors"
	"io"
	"net/http"
	"net/url"
	"strings"

	"github.com/favicon/favicon"
	"github.com/favicon/favicon/catalog"
	"github.com/favicon/favicon/internal/fetch"
	"github.com/favicon/favicon/internal/lines"
)

const (
	proofText      = "remove please"
	maxProofBytes  = 1 << 10
	maxProofHops   = 5
	proofStepTitle = "Look for the file"
)

func (g *gallery) proofFile() string { return strings.ToLower(g.agent()) + ".txt" }

// newProver returns the client that reads proof files. It ignores robots.txt, since an owner who has shut the
// robot out must still be able to leave.
func (g *gallery) newProver() *http.Client {
	policy := g.Policy
	policy.Robots, policy.UserAgent = favicon.RobotsIgnore, g.userAgent(catalog.Submitter)
	client := policy.Client(g.Client)
	client.CheckRedirect = func(req *http.Request, via []*http.Request) error {
		if len(via) > maxProofHops || !sameOwner(via[0].URL, req.URL) {
			return http.ErrUseLastResponse
		}
		if gone, err := g.optedOut(req.Context(), req.URL.String()); gone || err != nil {
			return http.ErrUseLastResponse
		}
		return nil
	}
	return client
}

// sameOwner allows the redirects that a site makes to itself. Another subdomain, port or folder may be someone
// else's, to whom the site merely forwards its visitors.
func sameOwner(from, to *url.URL) bool {
	name := func(u *url.URL) string {
		return strings.TrimPrefix(strings.TrimSuffix(strings.ToLower(u.Hostname()), "."), "www.")
	}
	port := func(u *url.URL) string {
		if u.Port() == "80" || u.Port() == "443" {
			return ""
		}
		return u.Port()
	}
	domain := func(u *url.URL) string {
		site, _ := favicon.Policy{AllowPrivate: true}.Site(u.Hostname())
		return site
	}
	// The domains differ where the name is a public suffix, under which anyone may have taken www.
	return name(from) == name(to) && domain(from) == domain(to) && port(from) == port(to) && from.EscapedPath() == to.EscapedPath()
}

// prove looks for the file in folder: over https, then over http if that does not connect.
func (g *gallery) prove(ctx context.Context, folder url.URL) step {
	proof := g.readProof(ctx, folder.JoinPath(g.proofFile()))
	if proof.unreached() && folder.Scheme == "https" {
		folder.Scheme = "http"
		if plain := g.readProof(ctx, folder.JoinPath(g.proofFile())); !plain.unreached() {
			proof = plain
		}
	}
	if !proof.Failed() && !g.readProof(ctx, folder.JoinPath(strings.ToLower(rand.Text())+".txt")).Failed() {
		proof.cause, proof.Text = other, "The site gives that answer for any file name, so it proves nothing."
	}
	return proof
}

func (g *gallery) readProof(ctx context.Context, file *url.URL) step {
	outcome := func(c cause, text string) step {
		return step{Title: proofStepTitle, URL: clip(file.String()), Text: text, cause: c}
	}
	// With no compression, the limit holds on the wire too.
	req := &http.Request{Method: http.MethodGet, URL: file, Header: http.Header{"Accept-Encoding": {"identity"}, "Cache-Control": {"no-cache"}}}
	resp, err := g.prover.Do(req.WithContext(ctx))
	if wrapped, ok := errors.AsType[*url.Error](err); ok {
		return outcome(g.describe(wrapped.Err))
	}
	defer resp.Body.Close()
	if location, err := resp.Location(); err == nil && resp.StatusCode/100 == 3 {
		return outcome(other, "It redirects to "+clip(location.Redacted())+". Only a file on the site itself counts.")
	}
	if resp.StatusCode != http.StatusOK {
		failed := outcome(describeStatus(fetch.StatusError(resp.StatusCode)))
		failed.status = resp.StatusCode
		return failed
	}
	body := &io.LimitedReader{R: resp.Body, N: maxProofBytes}
	text, err := io.ReadAll(lines.Decode(body))
	switch {
	case err != nil:
		return outcome(g.describe(err))
	case body.N == 0 || !isProof(string(text)):
		return outcome(other, "The answer is something else. The file must be plain text that holds only the words “"+proofText+"”.")
	}
	return outcome(worked, "It holds the words “"+proofText+"”.")
}

// isProof wants the words alone, so that a page that merely quotes them does not count. The quotation marks are
// those that Windows' echo, or a copy from our own page, leaves in.
func isProof(text string) bool {
	return strings.EqualFold(strings.Trim(strings.Join(strings.Fields(text), " "), ` "'“”.`+"\x1a"), proofText)
}
