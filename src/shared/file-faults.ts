import { IntrayError } from './errors.ts';

const DISK_FULL = 'the disk is full';
const NOT_ALLOWED = 'you do not have permission';
const CAUSES: Record<string, string> = {
  ENOENT: 'there is no such file or folder',
  ENOTDIR: 'part of that path is a file, not a folder',
  EISDIR: 'it is a folder',
  EACCES: NOT_ALLOWED,
  EPERM: NOT_ALLOWED,
  EROFS: 'the disk is read-only',
  ENOSPC: DISK_FULL,
  EDQUOT: DISK_FULL,
  SQLITE_FULL: "the inbox's own disk has no room for the copy that is made first",
  EFBIG: 'that disk cannot hold so large a file',
  ENAMETOOLONG: 'the name is too long',
};

/** Turns a file system error into an IntrayError that starts with `failed`. Other errors are returned unchanged. */
export function explainFileFault(error: unknown, failed: string): unknown {
  const cause = CAUSES[(error as NodeJS.ErrnoException).code ?? ''];
  return cause ? new IntrayError('invalid_params', `${failed}: ${cause}.`, { field: 'path' }) : error;
}
