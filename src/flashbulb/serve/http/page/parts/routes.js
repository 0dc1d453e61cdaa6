// Addresses within the page: `#/people/ID/TAB?page=2`.

function decoded(part) {
  try {
    return decodeURIComponent(part);
  } catch {
    return part; // typed by hand, such as 50%
  }
}

export function current() {
  const [path, ...search] = location.hash.replace(/^#\/?/, "").split("?");
  const query = Object.fromEntries(new URLSearchParams(search.join("?")));
  return { path, parts: path.split("/").filter(Boolean).map(decoded), query };
}

export const pageNumber = () => Math.min(1e6, Math.max(1, parseInt(current().query.page, 10) || 1));

function address(path, query) {
  const search = String(new URLSearchParams(Object.entries(query).filter(([, value]) => value)));
  return `#/${path}${search && "?"}${search}`;
}

export const personLink = (id, tab = "", query = {}) =>
  address(`people/${encodeURIComponent(id)}${tab && "/"}${tab}`, query);

export const tryLink = (person) => address("try", { person });

/** The present address, with some of its query changed. An empty value removes a key. */
export function amended(changes) {
  const { path, query } = current();
  return address(path, { ...query, ...changes });
}
