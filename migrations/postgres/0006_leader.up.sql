-- One row: the lease of the replica that leads. term rises with each new leader, and holder is empty once
-- it has resigned. renewed, and awaited for when a follower last asked, are in milliseconds by the database's clock.
CREATE TABLE IF NOT EXISTS leader (
    id      INTEGER PRIMARY KEY CHECK (id = 1),
    term    BIGINT NOT NULL,
    holder  TEXT NOT NULL,
    renewed BIGINT NOT NULL,
    awaited BIGINT NOT NULL
);

-- One row: what the last tick made of a cycle's plan, for the followers. document is JSON compressed
-- with zstd, and revision rises with each.
CREATE TABLE IF NOT EXISTS fitted (
    id       INTEGER PRIMARY KEY CHECK (id = 1),
    revision BIGINT NOT NULL,
    document BYTEA NOT NULL
);
