// Describes a page as a tree, and changes the document to match it, so that focus, selection and
// typed text outlive a redraw. A string only ever becomes a text node or an attribute's value.

/**
 * @typedef {Record<string, any>} Props
 * @typedef {{ tag: string, props: Props, children: Tree[], text?: string, node?: any }} Tree
 * @typedef {Tree | string | number | false | null | undefined} Leaf
 * @typedef {Leaf | Children} Child
 * @typedef {{ [index: number]: Child, length: number }} Children
 */

const SVG_TAGS = new Set(["svg", "path"]);

/** The visitor changes these too, so they are set only when the tree's value changes. */
const PROPERTIES = new Set(["value", "checked", "open"]);

/**
 * Something absent keeps its place, so that its neighbours are still recognised.
 * @param {Leaf} leaf
 * @returns {Tree}
 */
function toTree(leaf) {
  if (leaf && typeof leaf === "object") return leaf;
  return { tag: "", props: {}, children: [], text: leaf || leaf === 0 ? String(leaf) : "" };
}

/**
 * @param {string} tag a name and classes, as in "div.card.wide"
 * @param {Props | Child} [props] attributes, `on…` handlers, `style`, and a `key` among siblings
 * @param {Child[]} children
 * @returns {Tree}
 */
export function h(tag, props, ...children) {
  const given = props && typeof props === "object" && !Array.isArray(props) && !("tag" in props);
  const all = /** @type {any[]} */ (given ? children : [props, ...children]);
  return { tag, props: given ? props : {}, children: all.flat(Infinity).map(toTree) };
}

/**
 * @param {any} node
 * @param {string} name
 * @param {any} value
 */
function setProp(node, name, value) {
  if (name.startsWith("on")) node[name] = value ?? null;
  else if (PROPERTIES.has(name)) node[name] = value ?? "";
  else if (name === "style")
    for (const key in value) node.style.setProperty(key, String(value[key]));
  else if (value === undefined || value === null || value === false) node.removeAttribute(name);
  else node.setAttribute(name, value === true ? "" : value);
}

/** @param {Tree} tree */
function propsOf(tree) {
  const classes = [...tree.tag.split(".").slice(1), tree.props.class].filter(Boolean).join(" ");
  return /** @type {Props} */ ({ ...tree.props, key: undefined, class: classes || undefined });
}

/** @param {string} tag */
function createNode(tag) {
  const name = tag.split(".")[0];
  if (!name) return document.createTextNode("");
  return SVG_TAGS.has(name)
    ? document.createElementNS("http://www.w3.org/2000/svg", name)
    : document.createElement(name);
}

/**
 * @param {Tree} tree
 * @param {Tree} [old] of the same tag
 */
function patch(tree, old) {
  if (tree === old) return;
  const node = (tree.node = old?.node ?? createNode(tree.tag));
  if (!tree.tag) {
    const known = old?.text ?? "";
    // Appending keeps a selection within text that is still arriving.
    if (!tree.text?.startsWith(known)) node.data = tree.text;
    else if (tree.text !== known) node.appendData(tree.text.slice(known.length));
    return;
  }
  // The children come first, since a drop-down takes only a value that it has an option for.
  patchChildren(node, tree.children, old?.children ?? []);
  const before = old ? propsOf(old) : {};
  const after = propsOf(tree);
  for (const name in { ...before, ...after }) {
    if (before[name] !== after[name]) setProp(node, name, after[name]);
  }
}

/** @param {Tree[]} trees */
function identify(trees) {
  let unkeyed = 0;
  return new Map(trees.map((tree) => [`${tree.tag} ${tree.props.key ?? `#${unkeyed++}`}`, tree]));
}

/**
 * Turns the children of `parent`, which `olds` describes, into `trees`.
 * @param {Element} parent
 * @param {Tree[]} trees
 * @param {Tree[]} olds
 */
export function patchChildren(parent, trees, olds) {
  const before = identify(olds);
  const after = identify(trees);
  for (const [id, old] of before) if (!after.has(id)) old.node.remove();
  let next = parent.firstChild;
  for (const [id, tree] of after) {
    patch(tree, before.get(id));
    if (tree.node === next) next = tree.node.nextSibling;
    else parent.insertBefore(tree.node, next);
  }
}

/**
 * For what is costly: describes each piece of data once, and later redraws pass over its trees.
 * @template {object} T
 * @param {(data: T) => Child} describe
 * @returns {(data: T) => Child}
 */
export function once(describe) {
  const known = new WeakMap();
  return (data) => {
    if (!known.has(data)) known.set(data, describe(data));
    return known.get(data);
  };
}

let draw = () => {};
let due = false;

/** @param {() => void} drawer */
export function onRedraw(drawer) {
  draw = drawer;
}

/** Draws the page again, once, however often it is called before then. */
export function redraw() {
  if (due) return;
  due = true;
  setTimeout(() => {
    due = false;
    draw();
  });
}
