import { startNetbox } from "./rig/netbox.ts";

export default async function setup(project) {
  const { close, ...netbox } = await startNetbox();
  project.provide("netbox", netbox);
  return close;
}
