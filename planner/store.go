package planner

import (
	"context"
	"errors"
	"io"
	"time"

	"dayahead/planner/internal/store"
)

// ErrNoStore says that no planner has used a location yet.
var ErrNoStore = store.ErrNoStore

// StoreIsFile reports whether a store's location is the path of a SQLite file. Any other location may hold a password.
func StoreIsFile(location string) bool { return store.IsFile(location) }

// FindStore returns [ErrNoStore] where [New] would create a store. It changes nothing.
func FindStore(ctx context.Context, location string) error { return store.Find(ctx, location) }

// StoreCondition is what InspectStore found out about a store.
type StoreCondition struct {
	// Name is the store's location, without any password.
	Name string
	// Schema is the version of the store's schema, or zero for a store that is yet to be made. Known is the latest
	// version that this Dayahead has, to which New upgrades the store.
	Schema, Known int
	// Cycles counts the stored cycles.
	Cycles int
	// Bytes is the size of the SQLite file, or of Dayahead's tables in PostgreSQL.
	Bytes int64
}

// InspectStore fails if a planner could not open a store or write to it. It changes nothing.
func InspectStore(ctx context.Context, location string) (StoreCondition, error) {
	condition, err := store.Inspect(ctx, location)
	return StoreCondition(condition), err
}

// CheckStore fails if the store was deleted, replaced or emptied since [New], or could not take another cycle. It is cheap
// enough to ask every second.
func (p *Planner) CheckStore(ctx context.Context) error {
	if err := p.store.CheckIntact(ctx); err != nil {
		return err
	}
	return p.store.CheckWritable(ctx)
}

// BackupContents tells what a backup holds.
type BackupContents struct {
	// At is when it was taken.
	At time.Time `json:"at"`
	// Rows has the number of rows in each table.
	Rows map[string]int `json:"rows"`
}

// Backup writes all that a store holds at one moment, even beside a planner that uses it. It changes
// nothing there, not even an older schema.
func Backup(ctx context.Context, location string, to io.Writer, now time.Time) (BackupContents, error) {
	contents, err := store.Backup(ctx, location, to, now)
	return BackupContents(contents), err
}

// Restore fills an empty store, SQLite or PostgreSQL, from a backup, wholly or not at all. It leaves steering
// halted in the name of who until [Planner.Resume], since the journal may be behind the clusters.
func Restore(ctx context.Context, location string, from io.Reader, who string, now time.Time) (BackupContents, error) {
	if location == InMemory {
		return BackupContents{}, errors.New("a store in memory would be gone at once; name a file or a postgres:// URL")
	}
	contents, err := store.Restore(ctx, location, from, who, now)
	return BackupContents(contents), err
}
