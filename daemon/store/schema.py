"""The tables. A file's format is the number of these steps that it has been through.

To change a table, add a step; never edit one that has been released. Times are seconds since 1970.
"""

_FIRST = """
CREATE TABLE state (key TEXT PRIMARY KEY, value);

-- The columns of a row that have no column of their own, as JSON. Rows that are alike share one.
CREATE TABLE cells (id INTEGER PRIMARY KEY, digest BLOB NOT NULL UNIQUE, json TEXT NOT NULL);

CREATE TABLE machines (id INTEGER PRIMARY KEY, name TEXT NOT NULL UNIQUE, reports_starts NOT NULL DEFAULT 0);

CREATE TABLE products (
    id INTEGER PRIMARY KEY,
    name TEXT NOT NULL UNIQUE,
    cells INTEGER NOT NULL DEFAULT 0,  -- its row in a products file or plan; 0 if it has none
    listed REAL,                       -- when that row came, by the wall clock
    expected REAL,                     -- the same, if it was then still to be made
    first REAL, last REAL,             -- the span of its events
    until REAL,                        -- it bears on no queue after this
    flag INTEGER                       -- 0 once it was judged and not flagged
);
CREATE INDEX products_by_last ON products (last);
CREATE INDEX products_by_until ON products (until, first) WHERE until IS NOT NULL;
CREATE INDEX products_by_flag ON products (flag) WHERE flag > 0;
CREATE INDEX products_flagged_to_come ON products (first, flag) WHERE flag > 0 AND first IS NULL;

-- The key is the whole row, so a duplicate cannot get in. A key holds no null: 0 is "not recorded".
CREATE TABLE events (
    product INTEGER, machine INTEGER, start REAL, "end" REAL, arrival REAL, cells INTEGER, row_id TEXT,
    number INTEGER NOT NULL,           -- the order in which rows came
    replaced NOT NULL DEFAULT 0,       -- by a later row with the same row_id, from one of its sources
    sources TEXT NOT NULL,             -- each source that brought it, if it has a row_id
    PRIMARY KEY (product, machine, start, "end", arrival, cells, row_id)
) WITHOUT ROWID;
CREATE INDEX events_by_row_id ON events (row_id) WHERE row_id != '';

-- Worked out from the events. An hour in which nothing changed has no row.
CREATE TABLE hours (
    machine TEXT, hour INTEGER, visits INTEGER, wait_s REAL, logged_peak REAL, peak REAL, level REAL,
    PRIMARY KEY (machine, hour)
) WITHOUT ROWID;
CREATE TABLE steps (machine TEXT, hour INTEGER, steps BLOB, UNIQUE (machine, hour));
CREATE TABLE queues (machine TEXT PRIMARY KEY, level REAL NOT NULL, growth REAL NOT NULL);

CREATE TABLE surges (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    machine TEXT NOT NULL, start REAL NOT NULL, "end" REAL, growth REAL, queue_before REAL, cause TEXT,
    threshold REAL, window_s INTEGER, drained REAL, withdrawn NOT NULL, alert TEXT, lost_s TEXT, batches TEXT
);
CREATE INDEX surges_by_start ON surges (start);
CREATE INDEX surges_by_drained ON surges (machine, drained);
CREATE INDEX surges_alerting ON surges (start) WHERE alert = 'open';

CREATE TABLE flags (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    batch TEXT NOT NULL, flagged NOT NULL, at REAL NOT NULL, document TEXT NOT NULL
);
CREATE INDEX flags_by_batch ON flags (batch);

CREATE TABLE alerts (
    number INTEGER PRIMARY KEY AUTOINCREMENT,
    id TEXT NOT NULL, type TEXT NOT NULL, subject TEXT NOT NULL, machine TEXT,
    at REAL NOT NULL, data TEXT NOT NULL
);
CREATE INDEX alerts_by_subject ON alerts (subject);
CREATE TABLE deliveries (
    alert INTEGER REFERENCES alerts ON DELETE CASCADE, hook TEXT,
    state TEXT NOT NULL DEFAULT 'pending', attempts INTEGER NOT NULL DEFAULT 0,
    due REAL NOT NULL DEFAULT 0, tried REAL, error TEXT,
    PRIMARY KEY (alert, hook)
) WITHOUT ROWID;
CREATE INDEX deliveries_owed ON deliveries (hook, alert) WHERE state = 'pending';

CREATE TABLE sources (name TEXT PRIMARY KEY, record TEXT NOT NULL);
CREATE TABLE positions (source TEXT, key TEXT, position TEXT NOT NULL, PRIMARY KEY (source, key));
CREATE TABLE rejections (
    id INTEGER PRIMARY KEY, at REAL, source TEXT, file TEXT, line INTEGER, "column" TEXT, reason TEXT
);
CREATE TABLE bad_rows (id INTEGER PRIMARY KEY, digest BLOB NOT NULL UNIQUE);  -- that may be read again
CREATE TABLE mining_runs (
    id INTEGER PRIMARY KEY, at REAL, took_s REAL, rows INTEGER, findings INTEGER, error TEXT
);
"""

# A survey has a new shape, and is learnt again from the rows. So are pools and hours, by a mining run.
_POOLS_AND_HOURS = """
DELETE FROM state WHERE key IN ('survey', 'rows_surveyed');
DELETE FROM state WHERE key = 'revision' AND NOT EXISTS (SELECT 1 FROM state WHERE key = 'model');
INSERT OR REPLACE INTO state SELECT 'model_outdated', 'true' FROM state WHERE key = 'model'
"""

_LATE_ROWS_AND_REUSED_IDS = """
DELETE FROM state WHERE key IN ('forecast', 'forecast_products');  -- made again at the next start
INSERT INTO state SELECT 'timezone', json_quote(json_extract(json_extract(value, '$.model'), '$.timezone'))
    FROM state WHERE key = 'basis';

ALTER TABLE events ADD COLUMN local;   -- its times had no offset; null in rows from before this format
DROP INDEX events_by_row_id;
CREATE INDEX events_by_row_id ON events (row_id, machine, start, "end") WHERE row_id != '';

ALTER TABLE products ADD COLUMN reused TEXT;  -- its id in the log, if a later product has that now
CREATE INDEX products_by_reused ON products (reused, first) WHERE reused IS NOT NULL;
-- Where an id was listed more than once: the cells of its present use, and of those to come.
CREATE TABLE listings (product INTEGER REFERENCES products ON DELETE CASCADE, cells INTEGER NOT NULL);
CREATE INDEX listings_by_product ON listings (product);

ALTER TABLE machines ADD COLUMN reporting TEXT NOT NULL DEFAULT '{}';
CREATE TEMP TABLE seen AS SELECT machine, count(*) AS rows,
    min(max(start, "end", arrival)) AS first, max(max(start, "end", arrival)) AS last
    FROM events GROUP BY machine;
UPDATE machines SET reporting = ifnull((
    SELECT json_object('rows', rows, 'first', first, 'last', last, 'heard', last) FROM seen WHERE machine = id
), '{}');
DROP TABLE seen;
ALTER TABLE queues ADD COLUMN judged REAL;  -- up to when its rows were taken to be in

-- A file that was not used in full is read again.
UPDATE positions SET position = json_set(position, '$.faulty', 'before')
    WHERE json_type(position) = 'object' AND (source, key) IN (SELECT source, file FROM rejections)
"""

MIGRATIONS = [_FIRST, _POOLS_AND_HOURS, _LATE_ROWS_AND_REUSED_IDS]
