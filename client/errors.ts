/** An error that the client raises itself. As with the server's, `code` is a SQLSTATE. */
export class ClientError extends Error {
  override readonly name = "ClientError";

  constructor(
    readonly code: string,
    message: string,
    cause?: unknown,
  ) {
    super(message, { cause });
  }
}

export const codeOf = (error: unknown): unknown => (error as { code?: unknown } | null | undefined)?.code;

/** The transaction did not commit, and may if it is run again. Even a read fails so if the gateway dies under it. */
export const isConflict = (error: unknown): boolean => codeOf(error) === "40001" || codeOf(error) === "40P01";

export const outcomeUnknown = (cause: unknown): ClientError =>
  new ClientError(
    "08007",
    "the connection was lost, and the transaction may or may not have committed",
    cause,
  );

export const invalidArgument = (message: string): ClientError => new ClientError("22023", message);

/** Gives the value. */
export function requireWholeNumber(name: string, value: number, least: number, most = 2 ** 31 - 1): number {
  if (Number.isInteger(value) && value >= least && value <= most) return value;
  throw invalidArgument(`${name} must be a whole number from ${least} to ${most}, not ${String(value)}`);
}
