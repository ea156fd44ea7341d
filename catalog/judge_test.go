package catalog

import (
	"testing"
	"time"

	"github.com/favicon/favicon"
)

func TestJudge(t *testing.T) {
	now, icon := time.Date(2027, 1, 1, 0, 0, 0, 0, time.UTC), new(favicon.Icon)
	var (
		iconless    = Record{}
		held        = Record{Icon: icon}
		provisional = Record{Icon: icon, Provisional: true}
		failedOnce  = Record{Icon: icon, History: History{Streak: 1}}

		same        = finding{icon: icon, opinion: opinionIcon, unchanged: true}
		plainIcon   = finding{icon: icon, opinion: opinionIcon}
		secureIcon  = finding{icon: icon, opinion: opinionIcon, secure: true}
		partial     = finding{icon: icon, opinion: opinionPartial, secure: true}
		plainNone   = finding{opinion: opinionNoIcon}
		secureNone  = finding{opinion: opinionNoIcon, secure: true}
		failing     = finding{opinion: opinionFailing, secure: true}
		silent      = finding{opinion: opinionSilent}
		ledToOptOut = finding{opinion: opinionNoIcon, ledToOptOut: true}
	)
	said := func(rec Record, opinion Opinion, ago time.Duration) Record {
		rec.Opinion, rec.OpinionAt, rec.DoubtedAt = opinion, now.Add(-ago), now.Add(-ago)
		return rec
	}
	unproved := func(rec Record, opinion Opinion, ago time.Duration) Record {
		rec.Opinion, rec.DoubtedAt = opinion, now.Add(-ago)
		return rec
	}
	const h = time.Hour
	for _, tt := range []struct {
		name    string
		rec     Record
		found   finding
		asks    string // for what proof
		network proof
		want    ruling
	}{
		{"unchanged", said(held, opinionSilent, 5*h), same, "", 0, stands},
		{"first icon over https", iconless, secureIcon, "", 0, stands},
		{"no icon over https", iconless, secureNone, "", 0, stands},
		{"first icon over http", iconless, plainIcon, "", 0, showProvisionally},
		{"first icon beside a passing failure", iconless, partial, "", 0, showProvisionally},
		{"first passing failure", iconless, failing, "", 0, firstOpinion},
		{"no icon over http", iconless, plainNone, "recent", proven, firstOpinion},
		{"iconless, for hours", said(iconless, opinionSilent, 23*h), silent, "", 0, sameOpinion},
		{"iconless, for a day", said(iconless, opinionSilent, day), silent, "recent", proven, stands},

		{"provisional, then https", provisional, secureIcon, "", 0, stands},
		{"provisional, refuted over https", provisional, secureNone, "", 0, stands},
		{"provisional, from a gateway", unproved(provisional, opinionIcon, 9*day), same, "recent", offline, noOpinion},
		{"provisional, confirmed", said(provisional, opinionIcon, 4*h), same, "fresh", proven, stands},

		{"new icon", held, secureIcon, "", 0, firstOpinion},
		{"new icon, too soon", said(held, opinionIcon, 4*h-1), secureIcon, "", 0, sameOpinion},
		{"new icon, again", said(held, opinionIcon, 4*h), secureIcon, "", 0, stands},
		{"new icon, then a lesser one", said(held, opinionIcon, 4*h), partial, "", 0, firstOpinion},
		{"a lesser icon, for hours", said(held, opinionPartial, 23*h), partial, "", 0, sameOpinion},
		{"a lesser icon, for a day", said(held, opinionPartial, day), partial, "", 0, stands},
		{"silent", held, silent, "recent", proven, firstOpinion},
		{"silent, canaries resting", held, silent, "recent", unproven, noOpinion},
		{"silent again", said(held, opinionSilent, 4*h), silent, "fresh", proven, stands},
		{"silent again, canaries resting", said(held, opinionSilent, 4*h), silent, "fresh", unproven, sameOpinion},
		{"silent again, offline", said(held, opinionSilent, 99*day), silent, "fresh", offline, noOpinion},
		{"silent, then failing", said(held, opinionSilent, 4*h), failing, "", 0, stands},
		{"silent after an outage", unproved(held, opinionSilent, 99*day), silent, "recent", proven, firstOpinion},

		{"alone", unproved(held, opinionSilent, 3*day-1), silent, "recent", noCanary, noOpinion},
		{"alone for three days", unproved(held, opinionSilent, 3*day), silent, "recent", noCanary, stands},
		{"alone, and something else", unproved(held, opinionSilent, 3*day), plainIcon, "recent", noCanary, noOpinion},
		{"alone, and failed before", said(failedOnce, opinionSilent, day), silent, "fresh", noCanary, stands},
		{"in doubt from before there were opinions", unproved(held, "", 9*day), silent, "recent", noCanary, noOpinion},

		{"Recheck", Record{Icon: icon, Opinion: opinionAny}, plainIcon, "fresh", noCanary, stands},
		{"Recheck, offline", Record{Icon: icon, Opinion: opinionAny}, silent, "fresh", offline, noOpinion},
		{"Recheck, canaries resting", Record{Icon: icon, Opinion: opinionAny}, silent, "fresh", unproven, sameOpinion},
		{"led to an opt-out", held, ledToOptOut, "fresh", proven, stands},
		{"led to an opt-out by our portal", held, ledToOptOut, "fresh", offline, noOpinion},
	} {
		var asked string
		got := judge(tt.rec, tt.found, now, func(fresh bool) proof {
			asked += map[bool]string{false: "recent", true: "fresh"}[fresh]
			return tt.network
		})
		if got != tt.want || asked != tt.asks {
			t.Errorf("%s: ruling %d with proof %q, want %d with %q", tt.name, got, asked, tt.want, tt.asks)
		}
	}
}

func TestPaidDomain(t *testing.T) {
	for site, want := range map[string]string{
		"a.com": "a.com", "x.a.co.uk": "a.co.uk", "https://a.com/p": "a.com", "pat.github.io": "github.io", "github.io": "github.io",
		"b.s3.amazonaws.com": "amazonaws.com", "a.b.compute.amazonaws.com": "amazonaws.com", "x.a.unlisted": "a.unlisted", "co.uk": "co.uk",
		"https://192.0.2.1/p": "192.0.2.1", "intranet": "intranet",
	} {
		if got := paidDomain(site); got != want {
			t.Errorf("%s: got %s", site, got)
		}
	}
}
