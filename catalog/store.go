package catalog

import (
	"context"
	"errors"
	"time"
)

var (
	// ErrNoRecord means that a site is not in the store.
	ErrNoRecord = errors.New("catalog: no record of the site")
	// ErrConflict means that a record's version was not the expected one.
	ErrConflict = errors.New("catalog: the record has changed")
)

// Store keeps a catalog's records. Package storetest checks this contract.
//
// Its methods are called concurrently, from any number of processes, and each
// is atomic. A store compares sites byte for byte, shares no memory with the
// records that it is given or returns, and never drops a record of its own
// accord. A call may fail at any time, even after it took effect.
type Store interface {
	// Get returns the site's record as it was put, or ErrNoRecord.
	Get(ctx context.Context, site string) (Record, error)

	// Put stores rec, with its Version, if the version now stored for rec.Site
	// is old; an old of 0 stands for no record. Otherwise it changes nothing
	// and returns ErrConflict.
	Put(ctx context.Context, rec Record, old int64) error

	// Delete removes the site's record if its version is old. Otherwise, and
	// if there is none, it changes nothing and returns ErrConflict.
	Delete(ctx context.Context, site string, old int64) error

	// Due returns up to limit sites in the queue whose NextCheck is not after
	// now, earliest first. It is called several times a second, so its cost
	// should not grow with the store.
	Due(ctx context.Context, queue Queue, now time.Time, limit int) ([]string, error)
}

// BatchStore is a Store that makes Add of many sites faster.
type BatchStore interface {
	Store

	// Create stores each record whose site has none yet, and returns the sites
	// of the others. No site occurs twice in recs.
	Create(ctx context.Context, recs []Record) (existing []string, err error)
}

// DomainStore is a Store in which OptOut can find a site's hosts and pages, to
// erase them at once. In any other, they are hidden at once and erased when
// they come due. A catalog of registered domains, the default, has neither.
type DomainStore interface {
	Store

	// InDomain returns, in byte order, up to limit sites greater than after
	// whose record's Domain is domain, which is not empty.
	InDomain(ctx context.Context, domain, after string, limit int) ([]string, error)
}
