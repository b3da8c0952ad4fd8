-- A cycle's forecasts of the jobs' starts, as JSON compressed with zstd. A cycle may have none.
CREATE TABLE IF NOT EXISTS cycle_forecasts (
    cycle     INTEGER PRIMARY KEY,
    forecasts BLOB NOT NULL
);

-- One row: what the forecasts of starts have learned, in their own binary form.
CREATE TABLE IF NOT EXISTS starts (
    id      INTEGER PRIMARY KEY CHECK (id = 1),
    learned BLOB NOT NULL
);
