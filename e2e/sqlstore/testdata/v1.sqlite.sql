CREATE TABLE favicon_sites (
	id                 INTEGER PRIMARY KEY,
	site               TEXT    NOT NULL UNIQUE,
	domain             TEXT    NOT NULL,
	version            INTEGER NOT NULL,
	state              TEXT    NOT NULL,
	queue              TEXT    NOT NULL,
	next_check         INTEGER,          -- Unix milliseconds
	checked_at         INTEGER,          -- Unix milliseconds
	doubted_at         INTEGER,          -- Unix milliseconds
	successes          INTEGER NOT NULL,
	failures           INTEGER NOT NULL,
	streak             INTEGER NOT NULL,
	hidden             BOOLEAN NOT NULL,
	shown              BOOLEAN NOT NULL, -- an icon is held and not hidden
	searchable         BOOLEAN NOT NULL DEFAULT FALSE, -- it has rows in favicon_suffixes
	shuffle            INTEGER NOT NULL, -- its place in the random view
	last_error         TEXT    NOT NULL,
	icon_url           TEXT    NOT NULL,
	icon_source        TEXT    NOT NULL,
	icon_format        TEXT    NOT NULL,
	icon_width         INTEGER NOT NULL,
	icon_height        INTEGER NOT NULL,
	icon_etag          TEXT    NOT NULL,
	icon_last_modified TEXT    NOT NULL,
	icon_data          BLOB              -- NULL if no icon is held
);

CREATE INDEX favicon_sites_due ON favicon_sites (queue, next_check, site);
CREATE INDEX favicon_sites_domain ON favicon_sites (domain, site) WHERE domain <> '';
CREATE INDEX favicon_sites_shown ON favicon_sites (site) WHERE shown;
CREATE INDEX favicon_sites_shuffle ON favicon_sites (shuffle, site) WHERE shown;
CREATE INDEX favicon_sites_unindexed ON favicon_sites (id) WHERE shown <> searchable;

-- Every ending of every shown name. It stays empty until something searches.
CREATE TABLE favicon_suffixes (
	suffix  BLOB    NOT NULL,
	site_id INTEGER NOT NULL,
	PRIMARY KEY (suffix, site_id)
) WITHOUT ROWID;

CREATE TABLE favicon_schema (version INTEGER PRIMARY KEY);
INSERT INTO favicon_schema VALUES (1);

INSERT INTO favicon_sites VALUES
	(101, 'www.a.io', 'a.io', 7, 'added', 'retry', 1798848000000, 1798761600000, 1798765200000, 3, 2, 1, FALSE, TRUE, TRUE, 5, 'status 503',
	 'https://a.io/i.gif', 'link', 'image/gif', 32, 16, '"e"', 'Fri, 01 Jan 2027 00:00:00 GMT', x'47494600'),
	(102, 'b.io', '', 8, 'opted-out', '', NULL, NULL, NULL, 0, 0, 0, FALSE, FALSE, FALSE, 6, '', '', '', '', 0, 0, '', '', NULL);
INSERT INTO favicon_suffixes VALUES
	(x'7777772e612e696f', 101),
	(x'77772e612e696f', 101),
	(x'772e612e696f', 101),
	(x'2e612e696f', 101),
	(x'612e696f', 101),
	(x'2e696f', 101),
	(x'696f', 101),
	(x'6f', 101);
