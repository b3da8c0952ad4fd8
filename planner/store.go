package planner

import (
	"context"

	"dayahead/planner/internal/store"
)

// ErrNoStore says that no planner has used a location yet.
var ErrNoStore = store.ErrNoStore

// StoreIsFile reports whether a store's location is the path of a SQLite file. Any other may hold a password.
func StoreIsFile(location string) bool { return store.IsFile(location) }

// FindStore returns [ErrNoStore] where [New] would create a store. It changes nothing.
func FindStore(ctx context.Context, location string) error { return store.Find(ctx, location) }

// StoreCondition is how a store stands.
type StoreCondition struct {
	// Name holds no password.
	Name string
	// Schema is zero for a store that is yet to be made. New brings it to Known.
	Schema, Known int
	Cycles        int
	Bytes         int64
}

// InspectStore fails if a planner could not open a store or write to it. It changes nothing.
func InspectStore(ctx context.Context, location string) (StoreCondition, error) {
	condition, err := store.Inspect(ctx, location)
	return StoreCondition(condition), err
}
