-- These stay empty, since a file lock lets only one sidecar run on a SQLite store. They keep the schema
-- the same as on PostgreSQL, where they serve replicas.
CREATE TABLE IF NOT EXISTS leader (
    id      INTEGER PRIMARY KEY CHECK (id = 1),
    term    INTEGER NOT NULL,
    holder  TEXT NOT NULL,
    renewed INTEGER NOT NULL,
    awaited INTEGER NOT NULL
);

CREATE TABLE IF NOT EXISTS fitted (
    id       INTEGER PRIMARY KEY CHECK (id = 1),
    revision INTEGER NOT NULL,
    document BLOB NOT NULL
);
