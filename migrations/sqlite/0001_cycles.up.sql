-- summary is JSON; states, snapshot and plan are JSON compressed with zstd.
CREATE TABLE IF NOT EXISTS cycles (
    id       INTEGER PRIMARY KEY AUTOINCREMENT,
    planned  BOOLEAN NOT NULL,
    summary  TEXT NOT NULL,
    states   BLOB,
    snapshot BLOB,
    plan     BLOB
);

-- Times are in seconds since 1970.
CREATE TABLE IF NOT EXISTS jobs (
    cluster   TEXT NOT NULL,
    id        TEXT NOT NULL,
    owner     TEXT NOT NULL,
    submitted BIGINT NOT NULL,
    restarts  BIGINT NOT NULL,
    seen      BIGINT NOT NULL,
    PRIMARY KEY (cluster, id)
);

-- One row: the run-time forecast, in its own binary form.
CREATE TABLE IF NOT EXISTS forecast (
    id    INTEGER PRIMARY KEY CHECK (id = 1),
    model BLOB NOT NULL
);

-- The time up to which the forecast has each cluster's ended jobs.
CREATE TABLE IF NOT EXISTS learned (
    cluster TEXT PRIMARY KEY,
    until   BIGINT NOT NULL
);
