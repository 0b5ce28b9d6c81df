BEGIN TRANSACTION;
CREATE TABLE formats (name TEXT PRIMARY KEY, version INTEGER NOT NULL);
INSERT INTO "formats" VALUES('job',1);
CREATE TABLE found (url TEXT NOT NULL UNIQUE, depth INTEGER NOT NULL, score REAL NOT NULL);
CREATE TABLE frontier (url TEXT NOT NULL UNIQUE, depth INTEGER NOT NULL, score REAL NOT NULL,
            chosen INTEGER NOT NULL DEFAULT 0);
CREATE TABLE job (description TEXT NOT NULL, spread INTEGER, written INTEGER NOT NULL DEFAULT 0,
            total INTEGER NOT NULL DEFAULT 0, succeeded INTEGER NOT NULL DEFAULT 0, failed INTEGER NOT NULL DEFAULT 0);
INSERT INTO "job" VALUES('{"tool":"occam_transcode","arguments":{},"scope":{},"processes":1}',1,2124,2,2,0);
CREATE TABLE tasks (id INTEGER PRIMARY KEY, url TEXT NOT NULL UNIQUE, host TEXT NOT NULL,
            spread INTEGER NOT NULL, depth INTEGER NOT NULL, done INTEGER NOT NULL DEFAULT 0);
INSERT INTO "tasks" VALUES(1,'http://127.0.0.1:28452/boats.html','127.0.0.1:28452',1,0,1);
INSERT INTO "tasks" VALUES(2,'http://127.0.0.1:28452/light.html','127.0.0.1:28452',1,0,1);
CREATE INDEX pending ON tasks (host, id) WHERE NOT done;
CREATE INDEX found_by_depth ON found (depth);
CREATE INDEX frontier_by_depth ON frontier (depth, chosen);
COMMIT;
