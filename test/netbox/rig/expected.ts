// The right answers, from what truth.py found in NetBox's models. Nothing here uses rackmap's own code.

const HOST = /^(?:[a-z0-9_.-]+|[0-9a-f]*:[0-9a-f:]*:[0-9a-f]*)$/;

export function pathOf(...names) {
  const escaped = (name) => name.replaceAll("%", "%25").replaceAll(" ", "%20").replaceAll("/", "%2F");
  return names.map((name) => `/${escaped(name || "-")}`).join("");
}

/** The default path of each rack, by id. `racks` come oldest first. */
export function defaultPaths(racks) {
  const paths = racks.map(({ site, location, name }) => pathOf(site, location, name));
  const path = (index) => (paths.indexOf(paths[index]) === index ? "" : `~${racks[index].id}`);
  return new Map(racks.map(({ id }, index) => [id, paths[index] + path(index)]));
}

/** Each name and address that has a rack, or is "failed". `pathFor` gives a claim's rack path, if it has one. */
export function expectedAnswers({ claims, racks }, { isListed = () => true, pathFor } = {}) {
  const paths = defaultPaths(racks);
  const racksById = new Map(racks.map((rack) => [rack.id, rack]));
  const answers = Object.entries(claims).flatMap(([key, all]) => {
    const listed = all.filter(isListed);
    const live = listed.filter(({ isLive }) => isLive);
    const racked = (live.length > 0 ? live : listed).filter(({ rack }) => rack !== null);
    const found = racked.map((claim) =>
      pathFor ? pathFor(racksById.get(claim.rack), claim) : paths.get(claim.rack),
    );
    const [only, ...others] = new Set(found.filter(Boolean));
    return only && HOST.test(key) ? [[key, others.length > 0 ? "failed" : only]] : [];
  });
  return new Map(answers);
}

/** Each name or address on which the map and the expected answers differ, as [key, got, right]. */
export function differences(map, expected) {
  const placed = [...map.entries()].filter(([, place]) => place !== null);
  const got = new Map(placed.map(([key, place]) => [key, place.fault ? "failed" : place]));
  return [...new Set([...got.keys(), ...expected.keys()])]
    .map((key) => [key, got.get(key), expected.get(key)])
    .filter(([, actual, right]) => actual !== right);
}
