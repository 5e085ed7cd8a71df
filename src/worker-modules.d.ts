/** wrangler.toml's rule imports these files as text. */
declare module "*.data" {
  const text: string;
  export default text;
}
