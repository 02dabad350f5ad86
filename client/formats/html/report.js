"use strict";
// The page has all its numbers without this. Names are only ever read and set as text.

function element(tag, parent, properties) {
  return parent.appendChild(Object.assign(document.createElement(tag), properties));
}

function toolsOf(part) {
  const tools = Object.assign(document.createElement("div"), {className: "tools"});
  const section = part.closest("section");
  if (section.querySelector(".tools")) (part.closest(".rows") ?? part).before(tools);
  else section.prepend(tools);
  return tools;
}

function addSearch(tools, placeholder, onChange) {
  const field = element("input", tools, {type: "search", placeholder, ariaLabel: placeholder});
  field.oninput = () => onChange(name => name.toLowerCase().includes(field.value.toLowerCase()));
}

const nameOf = row => row.querySelector("span").textContent;

function makeSortable(table) {
  const body = table.tBodies[0];
  const headings = [...table.tHead.rows[0].cells];
  headings.forEach((heading, column) => {
    const textContent = heading.textContent.trim();
    heading.replaceChildren();
    element("button", heading, {textContent});
    heading.onclick = () => {
      const before = heading.getAttribute("aria-sort");
      const descends = before ? before === "ascending" : column !== 0;
      for (const each of headings) each.removeAttribute("aria-sort");
      heading.setAttribute("aria-sort", descends ? "descending" : "ascending");
      const sign = descends ? -1 : 1;
      const collator = new Intl.Collator(undefined, {numeric: true});
      // A row without a value goes last either way.
      const keyOf = row => column === 0 ? nameOf(row) : Number(row.cells[column].dataset.value ?? sign * Number.MAX_VALUE);
      const keyed = [...body.rows].map(row => [keyOf(row), row]);
      keyed.sort(([left], [right]) => sign * (column === 0 ? collator.compare(left, right) : left - right));
      keyed.sort(([, left], [, right]) => left.classList.contains("apart") - right.classList.contains("apart"));
      body.replaceChildren(...keyed.map(([, row]) => row));
    };
  });
  if (body.rows.length > 15) {
    addSearch(toolsOf(table), "Filter by name", matches => {
      for (const row of body.rows) row.hidden = !matches(nameOf(row));
    });
  }
}

/// The rows of a tree, a parent before its children, under a root that has no row.
function nodesOf(table) {
  const path = [{children: []}];
  const nodes = [path[0]];
  for (const row of table.tBodies[0].rows) {
    const depth = Number(row.style.getPropertyValue("--depth"));
    const node = {row, parent: path[depth], children: [], fold: row.querySelector("button")};
    node.parent.children.push(node);
    path[depth + 1] = node;
    nodes.push(node);
  }
  return nodes;
}

function makeFolding(table) {
  const nodes = nodesOf(table).slice(1);
  const isOpen = node => node.fold.getAttribute("aria-expanded") === "true";
  const fold = (chosen, opens) => {
    for (const node of chosen) node.fold?.setAttribute("aria-expanded", opens);
    for (const {row, parent} of nodes) row.hidden = Boolean(parent.row) && (parent.row.hidden || !isOpen(parent));
  };
  for (const node of nodes) {
    if (node.fold) node.row.cells[0].onclick = () => fold([node], !isOpen(node));
  }
  const tools = toolsOf(table);
  element("button", tools, {textContent: "Expand all", onclick: () => fold(nodes, true)});
  element("button", tools, {textContent: "Collapse all", onclick: () => fold(nodes, false)});
  fold([]);
}

function makeFlame(graph) {
  const rowHeight = 20;
  const leastShare = 1 / 2000;
  const table = document.querySelector(`#${graph.dataset.tree} table`);
  const headings = [...table.tHead.rows[0].cells].map(cell => cell.textContent.trim());
  const [root] = nodesOf(table);
  const totalOf = node => Number(node.row ? node.row.cells[1].dataset.value : graph.dataset.total);
  let focus = root;
  let matches = () => true;

  const draw = () => {
    graph.replaceChildren();
    let levels = 0;
    const addBox = (node, level, left, width) => {
      const name = node.row ? nameOf(node.row) : "all";
      const facts = [...node.row?.cells ?? []].map((cell, column) => `${headings[column]}: ${cell.textContent.trim()}`);
      const box = element("div", graph, {textContent: width > 0.012 ? name : "", title: facts.join("\n")});
      box.onclick = () => zoomTo(node);
      Object.assign(box.style, {top: `${level * rowHeight}px`, left: `${100 * left}%`, width: `${100 * width}%`});
      box.style.setProperty("--color", node.row?.style.getPropertyValue("--color") ?? "");
      box.classList.toggle("faded", Boolean(node.row) && !matches(name));
      levels = Math.max(levels, level + 1);
      return box;
    };
    const addBranch = (node, level, left, width) => {
      addBox(node, level, left, width).classList.toggle("outer", node === root);
      // Idle threads are no part of the total.
      for (const child of node.children.filter(each => !each.row.classList.contains("apart"))) {
        const share = totalOf(child) / totalOf(focus);
        if (share >= leastShare) addBranch(child, level + 1, left, share);
        left += share;
      }
    };
    const callers = [];
    for (let node = focus.parent; node; node = node.parent) callers.unshift(node);
    callers.forEach((node, level) => addBox(node, level, 0, 1).classList.add("outer"));
    addBranch(focus, callers.length, 0, 1);
    graph.style.height = `${levels * rowHeight}px`;
  };
  const zoomTo = node => {
    focus = node;
    draw();
  };

  const tools = toolsOf(graph);
  addSearch(tools, "Highlight by name", test => {
    matches = test;
    draw();
  });
  element("button", tools, {textContent: "Zoom out", title: "Click a box to zoom in", onclick: () => zoomTo(root)});
  draw();
}

document.querySelectorAll(".sortable").forEach(makeSortable);
document.querySelectorAll(".tree").forEach(makeFolding);
document.querySelectorAll(".flame").forEach(makeFlame);
