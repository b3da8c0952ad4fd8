package slurm

import (
	"context"
	"errors"
	"time"

	"dayahead/adapters/slurm/internal/translate"
	"dayahead/model"
)

// readShares returns the tree of accounts with their fair shares. It asks Slurm at the first read, and at each read
// that also asks for ended jobs, which is when endedSince is not zero. At other reads it returns the last tree that
// it read. It also returns that tree with an error. If the associations were already read for their limits, they are
// not read again.
func (r *Reader) readShares(
	ctx context.Context, src source, in *translate.Input, cluster string, endedSince time.Time,
) ([]model.Share, error) {
	r.shares.CompareAndSwap(nil, &cachedShares{})
	last := r.shares.Load()
	if last.tried && endedSince.IsZero() {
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
	next := cachedShares{tried: true, shares: last.shares}
	if err == nil {
		next.shares = translate.Shares(associations)
	}
	r.shares.Store(&next)
	if errors.Is(err, errNoAccounting) {
		return nil, nil
	}
	return next.shares, err
}

// cachedShares is the last tree of accounts that was read. tried is true once Slurm has been asked, even in vain.
type cachedShares struct {
	tried  bool
	shares []model.Share
}

// sharesWarning returns the warning for shares that could not be read. shares are those that are used instead.
func sharesWarning(shares []model.Share, cause error) string {
	if shares == nil {
		return "the accounts' shares are not known: " + cause.Error()
	}
	return "the accounts' shares are those of an earlier read: " + cause.Error()
}
