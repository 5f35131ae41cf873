/**
 * `code` is one of these, or another of the API's, such as "unauthorized" or "invalid":
 * - "busy": somebody else held the lock for the whole of the wait.
 * - "unavailable": no node could answer. That says nothing about the lock.
 * - "lost": the hold has been broken, or could not be renewed in time.
 */
export class RaaError extends Error {
  constructor(readonly code: string, message: string) {
    super(message);
    this.name = "RaaError";
  }
}

/** @internal */
export function hasCode(error: unknown, code: string): error is RaaError {
  return error instanceof RaaError && error.code === code;
}
