-- A row for each write to a scheduler. Times are in seconds since 1970. original is the value before
-- the first write of a series. A live row is in force, or has no outcome yet, and is never pruned.
CREATE TABLE IF NOT EXISTS journal (
    id          BIGINT GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    at          BIGINT NOT NULL,
    cluster     TEXT NOT NULL,
    job         TEXT NOT NULL,
    submitted   BIGINT NOT NULL,
    kind        TEXT NOT NULL,
    object      TEXT NOT NULL,
    field       TEXT NOT NULL,
    old_value   TEXT NOT NULL,
    new_value   TEXT NOT NULL,
    original    TEXT NOT NULL,
    once        BOOLEAN NOT NULL,
    reason      TEXT NOT NULL,
    benefits    TEXT NOT NULL,
    approved_by TEXT NOT NULL,
    advice      BIGINT NOT NULL,
    outcome     TEXT NOT NULL,
    detail      TEXT NOT NULL,
    live        BOOLEAN NOT NULL
);

CREATE INDEX IF NOT EXISTS past_writes ON journal (at) WHERE NOT live;

-- document is JSON. A live row is open, or is a decision that still binds.
CREATE TABLE IF NOT EXISTS advice (
    id         BIGINT GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    state      TEXT NOT NULL,
    expires    BIGINT NOT NULL,
    decided_by TEXT NOT NULL,
    decided_at BIGINT NOT NULL,
    detail     TEXT NOT NULL,
    live       BOOLEAN NOT NULL,
    document   TEXT NOT NULL
);

CREATE INDEX IF NOT EXISTS live_advice ON advice (id) WHERE live;

-- What the next step is to take up.
CREATE TABLE IF NOT EXISTS requests (
    id   BIGINT GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    kind TEXT NOT NULL,
    who  TEXT NOT NULL
);

-- One row. Steering is halted while it names someone.
CREATE TABLE IF NOT EXISTS halt (
    id  INTEGER PRIMARY KEY CHECK (id = 1),
    who TEXT NOT NULL,
    at  BIGINT NOT NULL
);

-- When each cluster's dead-man switch runs.
CREATE TABLE IF NOT EXISTS switches (
    cluster TEXT PRIMARY KEY,
    at      BIGINT NOT NULL
);
