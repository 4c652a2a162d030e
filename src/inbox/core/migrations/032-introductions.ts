export const introductions = `
-- 1 if it takes requests to connect from strangers, even when its policy is 'contacts'.
ALTER TABLE agents ADD COLUMN introductions INTEGER NOT NULL DEFAULT 0;

-- A removed contact is in no list. Its row stays, since its tasks name it.
ALTER TABLE contacts ADD COLUMN isRemoved INTEGER NOT NULL DEFAULT 0;
-- For the kind 'remote': the contact whose address this is or was. It has that contact's name.
ALTER TABLE contacts ADD COLUMN joinedTo TEXT REFERENCES contacts ON DELETE SET NULL;
CREATE INDEX contactsByJoined ON contacts (joinedTo) WHERE joinedTo NOT NULL;

-- Each connection has a row of its own, with its own key, so an address is no longer unique.
PRAGMA defer_foreign_keys = ON;
CREATE TEMP TABLE oldRemotes AS SELECT * FROM remotes;
DROP TABLE remotes;
CREATE TABLE remotes (
  id TEXT PRIMARY KEY,
  address TEXT NOT NULL,
  given TEXT NOT NULL,
  typed INTEGER NOT NULL,
  key TEXT,
  card TEXT,
  cardAt INTEGER NOT NULL,
  usedAt INTEGER
) STRICT;
INSERT INTO remotes SELECT * FROM oldRemotes;
DROP TABLE oldRemotes;
CREATE INDEX remotesByAddress ON remotes (address);

-- Where the owner writes to a contact.
CREATE TABLE connections (
  contactId TEXT PRIMARY KEY REFERENCES contacts ON DELETE CASCADE,
  remoteId TEXT NOT NULL UNIQUE REFERENCES remotes,
  -- 0 while the address is only what an accepted request claimed.
  isProved INTEGER NOT NULL DEFAULT 1,
  -- The owner's address as an introduction proved it to them.
  ownAddress TEXT,
  -- 1 if an introduction brought the key, so that the other side understands an end notice.
  isIntroduced INTEGER NOT NULL DEFAULT 0
) STRICT;

-- A contact whose label names an address that the owner has written to is that address's owner.
INSERT OR IGNORE INTO connections (contactId, remoteId)
  SELECT contacts.id, remotes.id FROM contacts JOIN remotes ON remotes.address IN (
    rtrim(contacts.address, '/') || '/',
    (SELECT baseUrl || '/a2a/' || rtrim(substr(contacts.address, 2), '/') || '/' FROM relay WHERE contacts.address LIKE '@%'))
  WHERE kind = 'caller' AND typed AND usedAt NOT NULL ORDER BY contacts.createdAt;
UPDATE contacts SET joinedTo = person.id, name = person.name
  FROM connections JOIN remotes ON remotes.id = remoteId JOIN contacts AS person ON person.id = contactId
  WHERE contacts.kind = 'remote' AND contacts.address = remotes.address;

-- Links that have been neither used nor withdrawn.
CREATE TABLE invitations (
  id TEXT PRIMARY KEY,
  agentId TEXT NOT NULL REFERENCES agents ON DELETE CASCADE,
  -- Of its code.
  hash TEXT NOT NULL UNIQUE,
  name TEXT,
  screened INTEGER NOT NULL,
  createdAt INTEGER NOT NULL,
  expiresAt INTEGER NOT NULL
) STRICT;

-- An open task that asks to connect. Nothing here is proved.
CREATE TABLE introductionRequests (
  taskSeq INTEGER PRIMARY KEY REFERENCES tasks ON DELETE CASCADE,
  address TEXT,
  handle TEXT NOT NULL,
  nonce TEXT NOT NULL
) STRICT;

-- An exchange of keys that the owner began or accepted. It is deleted once both keys have been delivered.
CREATE TABLE introductions (
  seq INTEGER PRIMARY KEY AUTOINCREMENT,
  contactId TEXT NOT NULL UNIQUE REFERENCES contacts ON DELETE CASCADE,
  address TEXT NOT NULL,
  -- 1 if the owner asked, and 0 if they only accepted.
  hasAsked INTEGER NOT NULL,
  -- Null if the owner has no public address, and so collects their key from the request's task.
  ownAddress TEXT,
  state TEXT NOT NULL,
  nonce TEXT NOT NULL UNIQUE,
  theirNonce TEXT,
  note TEXT NOT NULL,
  invitation TEXT,
  -- The messageId of a request, and of an answer, that has yet to be delivered.
  requestId TEXT,
  answerId TEXT,
  remoteTaskId TEXT,
  -- The key for them, from the moment that their address is proved.
  keyToGive TEXT,
  hasTheirKey INTEGER NOT NULL,
  -- 1 if it failed, and left the contact connected as they were.
  leftConnected INTEGER NOT NULL DEFAULT 0,
  failures INTEGER NOT NULL,
  problem TEXT,
  nextAttemptAt INTEGER,
  expiresAt INTEGER NOT NULL
) STRICT;
CREATE INDEX introductionsDue ON introductions (nextAttemptAt) WHERE nextAttemptAt IS NOT NULL;

-- What a removed contact has yet to be told: that the request with 'remoteTaskId' is withdrawn, or else that the connection has ended.
CREATE TABLE endNotices (
  seq INTEGER PRIMARY KEY AUTOINCREMENT,
  address TEXT NOT NULL,
  key TEXT,
  remoteTaskId TEXT,
  messageId TEXT NOT NULL,
  failures INTEGER NOT NULL DEFAULT 0,
  nextAttemptAt INTEGER NOT NULL,
  expiresAt INTEGER NOT NULL
) STRICT;
CREATE INDEX endNoticesDue ON endNotices (nextAttemptAt);
`;
