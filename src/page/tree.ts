import { nodesOf, type TopologyNode } from "../protocol/topology.ts";
import { bar, count, element, list, paged } from "./dom.ts";

const NODES_PER_PAGE = 60;
/** Groups start open until this many boxes have been drawn. */
const BOXES_AT_FIRST = 300;

export function racksOf(tree: TopologyNode): TopologyNode[] {
  return [...nodesOf(tree)].filter((node) => node.hosts.length + node.subnets.length > 0);
}

/** Sites and other groups as boxes, with racks as tiles whose bars compare their host counts. */
export function drawTree(tree: TopologyNode): HTMLElement {
  const fullest = racksOf(tree).reduce((most, rack) => Math.max(most, rack.hostCount), 1);
  const { compare } = new Intl.Collator("en", { numeric: true });
  let boxes = 0;

  function drawChildren({ children }: TopologyNode): HTMLElement {
    return paged(
      element("div", "nodes"),
      children.toSorted((a, b) => compare(a.name, b.name)),
      NODES_PER_PAGE,
      drawNode,
    );
  }

  function drawNode(node: TopologyNode): HTMLElement {
    boxes++;
    const isGroup = node.children.length > 0;
    const members = [...node.subnets, ...node.hosts];
    const size = [
      isGroup && count(racksOf(node).length, "rack"),
      (node.hostCount > 0 || node.subnets.length === 0) && count(node.hostCount, "host"),
      node.subnets.length > 0 && count(node.subnets.length, "subnet"),
    ].filter(Boolean);
    const summary = element("summary", "", node.name, " ", element("span", "count", size.join(", ")));
    if (!isGroup) summary.append(bar(node.hostCount / fullest));

    const details = element("details", isGroup ? "group" : "rack", summary);
    const fill = (): void => {
      if (details.childElementCount > 1) return;
      if (members.length > 0) details.append(list(members));
      if (isGroup) details.append(drawChildren(node));
    };
    details.addEventListener("toggle", fill);
    details.open = isGroup && boxes < BOXES_AT_FIRST;
    if (details.open) fill();
    return details;
  }

  return drawChildren(tree);
}
