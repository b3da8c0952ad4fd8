-- One row: the teams' use over the budgets' window, as JSON compressed with zstd.
CREATE TABLE IF NOT EXISTS books (
    id    INTEGER PRIMARY KEY CHECK (id = 1),
    books BYTEA NOT NULL
);
