package catalog

import (
	"math/rand/v2"
	"time"
)

const (
	opinionGap = 4 * time.Hour // between the two checks that change an icon
	aloneAfter = 3 * day       // then a catalog with no canary believes its checks

	minDoubtWait  = 10 * time.Minute
	maxDoubtWait  = 6 * time.Hour
	maxRetryAfter = 7 * day
	// Long waits end on multiples of this, so that deciding checks come together and share their proofs.
	// It is prime, so as not to keep step with a fault that recurs.
	doubtBeat = 433 * time.Second
)

// A ruling says what becomes of a check's finding.
type ruling int

const (
	stands            ruling = iota // the schedule gets it
	showProvisionally               // its icon is shown, and in doubt
	firstOpinion                    // in doubt: a later check may confirm it
	sameOpinion                     // in doubt: the first opinion holds, but this check cannot confirm it
	noOpinion                       // in doubt: it may be our own failure, and so may the first opinion
)

// judge is the catalog's one rule: a held icon changes only when two checks,
// hours apart, say the same kind of thing, each while our network was proven
// good. It calls prove at most once, and only if the answer matters.
func judge(rec Record, f finding, now time.Time, prove func(fresh bool) proof) ruling {
	switch {
	case rec.confirmed() && f.unchanged, !rec.confirmed() && f.secure && f.opinion.lasting():
		return stands
	case rec.Icon == nil && f.icon != nil:
		return showProvisionally
	}

	agrees := rec.Opinion == f.opinion || rec.Opinion.unreachable() && f.opinion.unreachable()
	second := agrees && !rec.OpinionAt.IsZero()
	deciding := second && rec.awaitsDecision(now)
	if second && !deciding {
		return sameOpinion
	}
	final := rec.Opinion == opinionAny || f.ledToOptOut
	network := proven
	if !f.proves() {
		network = prove((deciding || final) && rec.Icon != nil)
	}
	longInDoubt := agrees && !rec.DoubtedAt.IsZero() && now.Sub(rec.DoubtedAt) >= aloneAfter
	switch {
	case network == offline:
		return noOpinion
	case network == unproven && rec.Opinion == opinionAny && !f.ledToOptOut:
		return sameOpinion
	case final, network == proven && deciding, network == noCanary && (longInDoubt || deciding && rec.History.Streak > 0):
		return stands
	case second:
		return sameOpinion
	case network == proven:
		return firstOpinion
	}
	return noOpinion
}

// lasting reports whether a check heard the site out, with no failure that may pass.
func (o Opinion) lasting() bool { return o == opinionIcon || o == opinionNoIcon || o == opinionBlocked }

func (o Opinion) unreachable() bool { return o == opinionFailing || o == opinionSilent }

// awaitsDecision reports whether the first opinion is old enough to be confirmed. That takes a day
// where haste gains nothing: to give up on a site with no icon, or to settle for what may be a lesser one.
func (r Record) awaitsDecision(now time.Time) bool {
	gap := opinionGap
	if r.Icon == nil && r.History.Streak == 0 || r.confirmed() && r.Opinion == opinionPartial {
		gap = day
	}
	return !r.OpinionAt.IsZero() && now.Sub(r.OpinionAt) >= gap
}

// enter writes a finding into rec as ruled, and sets the next check.
func (s Schedule) enter(rec *Record, f finding, ruled ruling, now time.Time) {
	switch ruled {
	case stands:
		if f.icon == nil && f.ledToOptOut {
			rec.dropIcon()
		}
		s.apply(rec, f.icon, f.err, now)
		rec.Opinion, rec.OpinionAt = "", time.Time{}
		if f.err != nil { // one more such failure counts too
			rec.Opinion, rec.OpinionAt = f.opinion, now.Add(-opinionGap)
		}
	case showProvisionally:
		s.apply(rec, f.icon, nil, now)
		rec.Provisional = true
		fallthrough
	case noOpinion:
		rec.Opinion, rec.OpinionAt = f.opinion, time.Time{}
	case firstOpinion:
		rec.Opinion, rec.OpinionAt = f.opinion, now
	case sameOpinion:
	}
	if f.icon != nil && (ruled == stands || ruled == showProvisionally) {
		rec.Origin = f.origin
	}
	if ruled != stands {
		rec.doubt(f.err, now)
	}
	if asked := now.Add(min(f.retryAfter, maxRetryAfter)); asked.After(rec.NextCheck) {
		rec.NextCheck = asked.Truncate(time.Millisecond)
	}
}

// doubt has the site checked again, after a wait that grows with its time in doubt.
func (r *Record) doubt(err error, now time.Time) {
	if r.DoubtedAt.IsZero() {
		r.DoubtedAt = now
	}
	if r.LastError = ""; err != nil {
		r.LastError = errorText(err)
	}
	if r.Queue = QueueRetry; r.confirmed() {
		r.Queue = QueueDoubt
	}
	wait := min(max(2*now.Sub(r.DoubtedAt), minDoubtWait), maxDoubtWait)
	r.NextCheck = now.Add(min(wait+rand.N(wait/4), maxDoubtWait)).Truncate(time.Millisecond)
	if wait > opinionGap/2 {
		r.NextCheck = r.NextCheck.Truncate(doubtBeat)
	}
}
