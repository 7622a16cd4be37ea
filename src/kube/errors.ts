/** A request that the API server refused, or that got no answer (`status` 0), in which case it may have taken effect. */
export class ApiError extends Error {
  override readonly name = 'ApiError';
  readonly status: number;
  /** The server's reason (`Conflict`, `AlreadyExists`, …), or `Timeout`, `NoAnswer`, `Aborted` or `NotLeader`. */
  readonly reason: string;

  constructor(status: number, reason: string, message: string) {
    super(message);
    this.status = status;
    this.reason = reason;
  }
}

/** The error for a refusal. Its body is a Status from the API server, but can be anything from a proxy. */
export function refusal(status: number, body: string): ApiError {
  try {
    const { reason = 'Unknown', message } = JSON.parse(body) as { reason?: string; message?: unknown };
    if (typeof message === 'string') return new ApiError(status, reason, message);
  } catch {
    // Reported below, as text.
  }
  return new ApiError(status, 'Unknown', `HTTP ${status}: ${body.trim().slice(0, 200)}`);
}

export function isNotFound(error: unknown): boolean {
  return error instanceof ApiError && error.status === 404;
}

/** Not every 409: a busy ResourceQuota answers a create with `Conflict`. */
export function ignoreExisting(error: unknown): void {
  if (!(error instanceof ApiError && error.reason === 'AlreadyExists')) throw error;
}

export function ignoreNotFound(error: unknown): undefined {
  if (isNotFound(error)) return undefined;
  throw error;
}
