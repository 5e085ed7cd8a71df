import { HttpError } from "./http-error.ts";

/** Each token setting may hold several tokens, separated by white space, so that one can be rotated. */
export interface Access {
  readonly readToken?: string;
  /** Without one, the admin routes are closed. It may also read. */
  readonly adminToken?: string;
  readonly publicRead?: boolean;
  /** Origins whose pages may read. */
  readonly corsOrigins?: readonly string[];
}

export type Role = "read" | "admin";

/** Throws a 401 or 403 unless the request's token has the role. */
export type Authorize = (request: Request, role: Role) => void;

export function authorizer({ readToken, adminToken, publicRead }: Access): Authorize {
  const readTokens = readToken?.match(/\S+/g) ?? [];
  const adminTokens = adminToken?.match(/\S+/g) ?? [];
  return (request, role) => {
    if (role === "read" && publicRead) return;
    if (role === "admin" && adminTokens.length === 0)
      throw new HttpError(403, "admin routes are closed: ADMIN_TOKEN is not set");

    const token = /^bearer +(\S+)$/i.exec(request.headers.get("authorization") ?? "")?.[1];
    if (token === undefined) throw unauthorized(`send the ${role} token as "Authorization: Bearer <token>"`);
    if (adminTokens.some((secret) => matches(token, secret))) return;
    if (!readTokens.some((secret) => matches(token, secret))) throw unauthorized("the token is not valid");
    if (role === "admin") throw new HttpError(403, "this needs the admin token");
  };
}

function unauthorized(detail: string): HttpError {
  return new HttpError(401, detail, { headers: { "www-authenticate": 'Bearer realm="rackmap"' } });
}

/** A constant-time comparison. Hono's own hashes both sides, which costs more than a lookup. */
function matches(given: string, secret: string): boolean {
  let difference = given.length ^ secret.length;
  for (let at = 0; at < given.length; at++)
    difference |= given.charCodeAt(at) ^ secret.charCodeAt(at % secret.length);
  return difference === 0;
}
