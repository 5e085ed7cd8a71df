/** wrangler.toml's rule imports these files as text. */
declare module "*.data" {
  const text: string;
  export default text;
}

declare module "cloudflare:workers" {
  export const env: Readonly<Record<string, unknown>>;
}
