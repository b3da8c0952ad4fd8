-- One row for each dataset and site that a copy was asked for. Times are in seconds since 1970.
CREATE TABLE IF NOT EXISTS copies (
    dataset  TEXT NOT NULL,
    site     TEXT NOT NULL,
    state    TEXT NOT NULL,
    since    BIGINT NOT NULL,
    failures BIGINT NOT NULL,
    cause    TEXT NOT NULL,
    PRIMARY KEY (dataset, site)
);

-- The site at which a job that checkpoints last ran.
CREATE TABLE IF NOT EXISTS checkpoints (
    cluster   TEXT NOT NULL,
    id        TEXT NOT NULL,
    submitted BIGINT NOT NULL,
    site      TEXT NOT NULL,
    PRIMARY KEY (cluster, id, submitted)
);
