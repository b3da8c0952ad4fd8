package slurm

import (
	"context"
	"errors"
	"time"

	"dayahead/adapters/slurm/internal/translate"
	"dayahead/model"
)

// readShares asks for the tree of accounts at the first read and with the ended jobs. Otherwise, and
// after a failure, it gives the last one. Associations that were read for their limits serve too.
func (r *Reader) readShares(ctx context.Context, src source, in *translate.Input, cluster string, endedSince time.Time) ([]model.Share, error) {
	r.shares.CompareAndSwap(nil, &tree{})
	last := r.shares.Load()
	if last.asked && endedSince.IsZero() {
		return last.shares, nil
	}
	var err error
	associations := in.Limits.Associations
	if associations == nil {
		associations, err = src.associations(ctx, cluster)
	}
	if err == nil && len(associations) == 0 {
		err = errors.New("accounting lists no accounts; if PrivateData hides them, make Dayahead's user an operator")
	}
	next := tree{asked: true, shares: last.shares}
	if err == nil {
		next.shares = translate.Shares(associations)
	}
	if r.shares.Store(&next); errors.Is(err, errNoAccounting) {
		return nil, nil
	}
	return next.shares, err
}

type tree struct {
	asked  bool
	shares []model.Share
}

func sharesWarning(shares []model.Share, cause error) string {
	if shares == nil {
		return "the accounts' shares are not known: " + cause.Error()
	}
	return "the accounts' shares are those of an earlier read: " + cause.Error()
}
