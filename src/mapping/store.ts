/** Requests wait far less; this only ends the call itself. */
export const STORE_CALL_MS = 8000;

/** A persistent cache that instances share. It may be late, and the last write wins. Failures throw. */
export interface Store {
  readonly name: string;
  readonly maxValueBytes: number;
  /** One value for each key, in order; null where there is none. */
  getMany(keys: readonly string[]): Promise<(string | null)[]>;
  put(key: string, value: string, ttlSeconds: number): Promise<void>;
  /** The keys that start with `prefix`, which holds no pattern characters. */
  list(prefix: string): Promise<string[]>;
}
