// Runs after page.js in a visit that has actions. What they bring into view is wanted wherever it stands, as the results
// of a search do in a menu or a dialog, so this marks it for the reader.
(() => {
  /** @type {{walk: (visit: (element: Element) => boolean) => void}} */
  const { walk } = Reflect.get(window, "occamflow");

  /** @type {{place: string, nodes: Set<Text>, texts: Set<string>} | null} What was shown before the actions. */
  let before = null;
  // An app that has gone to another of its pages has changed everything, menus too.
  const place = () => location.pathname + (/^#!?\/[^?]*/.exec(location.hash) ?? "");

  /** @returns {Text[]} */
  function shownTexts() {
    /** @type {Text[]} */
    const texts = [];
    walk((element) => {
      if (!element.checkVisibility({ visibilityProperty: true })) return true;
      for (const node of element.childNodes) {
        if (node.nodeType === Node.TEXT_NODE && node.nodeValue?.trim()) texts.push(/** @type {Text} */ (node));
      }
      return true;
    });
    return texts;
  }

  /** To be called before each action. */
  function remember() {
    if (before?.place === place()) return;
    const nodes = shownTexts();
    before = { place: place(), nodes: new Set(nodes), texts: new Set(nodes.map((node) => node.data)) };
  }

  /** Marks the largest elements that show only new nodes, if they also say something new. */
  function mark() {
    if (before?.place !== place()) return;
    const { nodes, texts } = before;
    const shown = shownTexts();
    /** @type {Set<Element>} */
    const old = new Set([document.body, document.documentElement]);
    for (const node of shown.filter((text) => nodes.has(text))) {
      for (let outer = node.parentElement; outer && !old.has(outer); outer = outer.parentElement) old.add(outer);
    }
    for (const node of shown.filter((text) => !nodes.has(text) && !texts.has(text.data))) {
      let root = node.parentElement;
      if (!root || old.has(root)) continue;
      while (root.parentElement && !old.has(root.parentElement)) root = root.parentElement;
      root.toggleAttribute("data-occamflow-revealed", true);
      document.documentElement.toggleAttribute("data-occamflow-acted", true);
    }
  }

  Object.defineProperty(window, "occamflowChanges", { value: Object.freeze({ remember, mark }) });
})();
