// Runs after page.js in a visit that has actions. A virtualised list removes or reuses its rows once they are out of
// view, so this keeps copies of them during a scroll, and puts those back for the reader.
(() => {
  /** @type {{walk: (visit: (element: Element) => boolean) => void}} */
  const { walk } = Reflect.get(window, "occamflow");

  // Such a list holds a screen or a few of rows at a time.
  const MIN_ROWS = 3;
  const MAX_ROWS = 200;

  /** @typedef {{text: string, copy: Node, bottom: number}} Row `bottom` includes how far the page had been scrolled. */
  /** @type {Map<Element, {shown: Row[], passed: Node[]}>} */
  const lists = new Map();
  /** @type {WeakMap<Element, {text: string, copy: Node}>} */
  const copies = new WeakMap();

  /** @type {(element: Element) => number} */
  const bottomOf = (element) => element.getBoundingClientRect().bottom;

  /** @type {(list: Element) => Element[]} A reused row keeps its place among the children, but not on the screen. */
  const topToBottom = (list) => [...list.children].sort((a, b) => bottomOf(a) - bottomOf(b));

  /** @type {(element: Element, scrolled: number) => Row} */
  function rowOf(element, scrolled) {
    const text = element.textContent.trim();
    let known = copies.get(element);
    if (known?.text !== text) {
      known = { text, copy: element.cloneNode(true) };
      copies.set(element, known);
    }
    return { ...known, bottom: bottomOf(element) + scrolled };
  }

  /**
   * To be called before each step of a scroll, and after the last.
   * @param {number} scrolled How far the page and its pane have been scrolled.
   * @param {number} top Where the view of the pane begins.
   * @returns {boolean} Whether the page has a virtualised list.
   */
  function keep(scrolled, top) {
    let isVirtualised = false;
    walk((element) => {
      const { bottom, top: start } = element.getBoundingClientRect();
      const count = element.childElementCount;
      const mayBeList = count >= MIN_ROWS && count <= MAX_ROWS && bottom >= 0 && start <= innerHeight;
      if (!mayBeList && !lists.has(element)) return true;

      const { shown: before, passed } = lists.get(element) ?? { shown: [], passed: [] };
      const shown = topToBottom(element).map((row) => rowOf(row, scrolled));
      const unmatched = shown.map((row) => row.text);
      for (const row of before) {
        const index = unmatched.indexOf(row.text);
        if (index >= 0) unmatched.splice(index, 1);
        // Text that changed while in view is a clock or a placeholder.
        else if (row.text && row.bottom - scrolled <= top) passed.push(row.copy);
      }
      lists.set(element, { shown, passed });
      isVirtualised ||= passed.length > 0;
      return passed.length === 0;
    });
    return isVirtualised;
  }

  /** Any other action may change what a list is of. */
  const forget = () => lists.clear();

  function restore() {
    for (const [list, { passed }] of lists) {
      if (!passed.length) continue;
      const rows = [...passed, ...topToBottom(list)];
      for (const row of rows) list.append(row);
    }
  }

  Object.defineProperty(window, "occamflowRows", { value: Object.freeze({ keep, forget, restore }) });
})();
