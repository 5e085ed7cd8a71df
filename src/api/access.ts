import { Problem } from "../protocol/problem.ts";

export interface Access {
  readonly readToken?: string;
  /** Without one, the admin routes are closed. It may also read. */
  readonly adminToken?: string;
  readonly publicRead?: boolean;
}

export type Role = "read" | "admin";

export function authorize(access: Access, request: Request, role: Role): void {
  if (role === "read" && access.publicRead) return;
  if (role === "admin" && !access.adminToken)
    throw new Problem(403, "admin routes are closed: ADMIN_TOKEN is not set");

  const token = /^bearer +(\S+)$/i.exec(request.headers.get("authorization") ?? "")?.[1];
  if (token === undefined) throw unauthorized(`send the ${role} token as "Authorization: Bearer <token>"`);
  if (matches(token, access.adminToken)) return;
  if (!matches(token, access.readToken)) throw unauthorized("the token is not valid");
  if (role === "admin") throw new Problem(403, "this needs the admin token");
}

function unauthorized(detail: string): Problem {
  return new Problem(401, detail, { headers: { "www-authenticate": 'Bearer realm="rackmap"' } });
}

/** Takes the same time wherever they differ. Hono's own check hashes both, which costs more than a lookup. */
function matches(given: string, secret: string | undefined): boolean {
  if (!secret) return false;
  let difference = given.length ^ secret.length;
  for (let at = 0; at < given.length; at++)
    difference |= given.charCodeAt(at) ^ secret.charCodeAt(at % secret.length);
  return difference === 0;
}
