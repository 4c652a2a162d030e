/** The part of pino that the product uses. Fields never hold a sender's text, a key or a secret. */
export interface Log {
  info(fields: object, message: string): void;
  warn(fields: object, message: string): void;
  error(fields: object, message: string): void;
}
