/** A version as an `ETag`. */
export function entityTag(version: string): string {
  return `"${version}"`;
}

/**
 * Whether an `If-Match` or `If-None-Match` header names the version. A weak tag counts, since a proxy that
 * compresses a reply weakens its tag. So does one without quotes, which a shell easily drops.
 */
export function namesVersion(header: string | null, version: string | undefined): boolean {
  if (header === null || version === undefined) return false;
  const tags = header.split(",").map((tag) => tag.trim().replace(/^(?:W\/)?"(.*)"$/, "$1"));
  return tags.includes("*") || tags.includes(version);
}
