// How a program on this machine finds the running service. The CLI loads this on every call, so it stays free of zod.

/** In the data folder, readable by the user alone, while the service runs. */
export const SERVICE_FILE = 'service.json';

/**
 * On 127.0.0.1:`port`, with `Authorization: Bearer <token>`:
 * - `POST /rpc/<procedure>` takes the input as JSON. It answers 200 and the result, or an error status and an `ErrorJson`.
 * - `GET /events` streams one `OwnerEvent` a line, to the owner alone.
 */
export interface ServiceFile {
  pid: number;
  port: number;
  ownerToken: string;
  /** Acts as a local agent, named by the two headers below (percent-encoded). */
  agentToken: string;
}

export const AGENT_NAME_HEADER = 'intray-agent';
export const AGENT_SESSION_HEADER = 'intray-session';

/** `POST /files` takes a file's bytes. `POST /files/<procedure>` gives those of the file that one of these returns. */
export const FILE_PROCEDURES = ['files.read', 'drafts.file'] as const;
export type FileProcedure = (typeof FILE_PROCEDURES)[number];
/** A download's `StoredFile`, as URI-encoded JSON. */
export const FILE_HEADER = 'x-intray-file';
