ALTER TABLE favicon_sites ADD COLUMN provisional BOOLEAN NOT NULL DEFAULT FALSE;
ALTER TABLE favicon_sites ADD COLUMN origin      TEXT    NOT NULL DEFAULT '';
ALTER TABLE favicon_sites ADD COLUMN seen_at     INTEGER; -- Unix milliseconds
ALTER TABLE favicon_sites ADD COLUMN opinion     TEXT    NOT NULL DEFAULT '';
ALTER TABLE favicon_sites ADD COLUMN opinion_at  INTEGER; -- Unix milliseconds
-- The file's SHA-256, or empty if no icon is held. SQLite cannot compute it, so a moved icon has x'00' until its next write.
ALTER TABLE favicon_sites ADD COLUMN icon_hash   BLOB    NOT NULL DEFAULT x'';

-- The files are kept apart, so that a change to a site's row does not write them again.
CREATE TABLE favicon_icons (
	site_id INTEGER PRIMARY KEY,
	data    BLOB    NOT NULL
);
INSERT INTO favicon_icons SELECT id, icon_data FROM favicon_sites WHERE icon_data IS NOT NULL;
UPDATE favicon_sites SET icon_hash = x'00', icon_data = NULL WHERE icon_data IS NOT NULL;
ALTER TABLE favicon_sites DROP COLUMN icon_data;

CREATE INDEX favicon_sites_by_hand ON favicon_sites (state, site) WHERE state = 'pinned' OR state = 'opted-out';
CREATE INDEX favicon_sites_failing ON favicon_sites (site) WHERE last_error <> '';

INSERT INTO favicon_schema VALUES (2);
