-- What counts against the limits: the rent of a run that began at a time, or the GPUs of a pause.
CREATE TABLE IF NOT EXISTS spending (
    kind    TEXT NOT NULL,
    cluster TEXT NOT NULL,
    job     TEXT NOT NULL,
    at      BIGINT NOT NULL,
    amount  DOUBLE PRECISION NOT NULL,
    PRIMARY KEY (kind, cluster, job, at)
);
