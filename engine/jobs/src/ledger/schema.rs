//! The tables of a ledger. A task's `state` is one of these:
//!
//! | state | means | its row is |
//! |---|---|---|
//! | `fresh` | not tried yet | |
//! | `failing` | its last try failed in a way that may pass | held in `reply` |
//! | `skipped` | not tried, since this run gave up on its host | held in `reply` |
//! | `staged` | visited by a crawl, whose frontier has yet to see its `report` | held in `reply` |
//! | `done` | | in the file, unless the page was a copy |
//!
//! A file of saved pages is one task, which stays `fresh` while `pages_done` counts its way through the file. Its
//! `input` has the file's size and time of change.

use store::Schema;

pub(super) const SCHEMA: Schema = Schema {
    name: "job",
    migrations: &[
        "
        CREATE TABLE job (description TEXT NOT NULL, spread INTEGER, written INTEGER NOT NULL DEFAULT 0,
            total INTEGER NOT NULL DEFAULT 0, succeeded INTEGER NOT NULL DEFAULT 0, failed INTEGER NOT NULL DEFAULT 0);
        CREATE TABLE tasks (id INTEGER PRIMARY KEY, url TEXT NOT NULL UNIQUE, host TEXT NOT NULL,
            spread INTEGER NOT NULL, depth INTEGER NOT NULL, done INTEGER NOT NULL DEFAULT 0);
        CREATE INDEX pending ON tasks (host, id) WHERE NOT done;
        CREATE TABLE found (url TEXT NOT NULL UNIQUE, depth INTEGER NOT NULL, score REAL NOT NULL);
        CREATE INDEX found_by_depth ON found (depth);
        CREATE TABLE frontier (url TEXT NOT NULL UNIQUE, depth INTEGER NOT NULL, score REAL NOT NULL,
            chosen INTEGER NOT NULL DEFAULT 0);
        CREATE INDEX frontier_by_depth ON frontier (depth, chosen);",
        "
        ALTER TABLE job ADD COLUMN copies INTEGER NOT NULL DEFAULT 0;
        ALTER TABLE job ADD COLUMN untried INTEGER NOT NULL DEFAULT 0;
        DROP INDEX pending;
        ALTER TABLE tasks ADD COLUMN state TEXT NOT NULL DEFAULT 'fresh';
        UPDATE tasks SET state = 'done' WHERE done;
        ALTER TABLE tasks DROP COLUMN done;
        ALTER TABLE tasks ADD COLUMN tries INTEGER NOT NULL DEFAULT 0;
        ALTER TABLE tasks ADD COLUMN input TEXT;
        ALTER TABLE tasks ADD COLUMN reply TEXT;
        ALTER TABLE tasks ADD COLUMN report TEXT;
        CREATE INDEX queue ON tasks (host, tries) WHERE state IN ('fresh', 'failing');
        CREATE INDEX held ON tasks (state) WHERE reply IS NOT NULL;

        -- The links that a crawl has found become reports without a row, which hand them to the frontier.
        INSERT INTO tasks (url, host, spread, depth, state, reply, report)
            SELECT 'links at depth ' || depth, '', 1, depth, 'staged', '', json_object(
                'url', 'links at depth ' || depth, 'depth', depth - 1,
                'leads', json_group_array(json_object('url', url, 'score', score)))
            FROM found GROUP BY depth;
        DROP TABLE found;",
        "
        ALTER TABLE job ADD COLUMN passed_over INTEGER NOT NULL DEFAULT 0;
        ALTER TABLE tasks ADD COLUMN pages_done INTEGER NOT NULL DEFAULT 0;",
    ],
};
