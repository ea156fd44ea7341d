-- This comes first because it locks the table, so that no icon changes while they are moved.
ALTER TABLE favicon_sites
	ADD COLUMN provisional BOOLEAN NOT NULL DEFAULT FALSE,
	ADD COLUMN origin      TEXT    NOT NULL DEFAULT '',
	ADD COLUMN seen_at     BIGINT,                      -- Unix milliseconds
	ADD COLUMN opinion     TEXT    NOT NULL DEFAULT '',
	ADD COLUMN opinion_at  BIGINT;                      -- Unix milliseconds

-- The files are kept apart, so that a change to a site's row does not write them again.
CREATE TABLE favicon_icons (
	site_id BIGINT PRIMARY KEY,
	data    BYTEA  NOT NULL
);
INSERT INTO favicon_icons SELECT id, icon_data FROM favicon_sites WHERE icon_data IS NOT NULL;

-- The file's SHA-256, or empty if no icon is held. A change of type rewrites the table, which frees the files' space.
ALTER TABLE favicon_sites RENAME icon_data TO icon_hash;
ALTER TABLE favicon_sites
	ALTER icon_hash TYPE BYTEA USING coalesce(sha256(icon_hash), ''),
	ALTER icon_hash SET NOT NULL;

CREATE INDEX favicon_sites_by_hand ON favicon_sites (state, site) WHERE state = 'pinned' OR state = 'opted-out';
CREATE INDEX favicon_sites_failing ON favicon_sites (site) WHERE last_error <> '';

INSERT INTO favicon_schema VALUES (2);
