// Runs after page.js in a visit that has actions. It finds what an action names, and says where to click.
(() => {
  /** @typedef {{missed: {reason: string, targets: string[], count: number}}} Missed */
  /** @typedef {{at: [number, number]} | "done" | Missed} Aim */

  /** @type {{walk: (visit: (element: Element) => boolean) => void}} */
  const { walk } = Reflect.get(window, "occamflow");
  const MAX_TARGETS_LISTED = 30;
  // Secrets are masked before a name is shortened for the reply, so this has to hold the longest of them.
  const MAX_NAME_LENGTH = 10_000;
  const MAX_SCROLL_STEPS = 100;

  const roles = (/** @type {string} */ names) => names.replace(/\w+/g, "[role=$&]");
  const NOT_TYPED = "[type=button], [type=submit], [type=reset], [type=image], [type=checkbox], [type=radio], [type=file]";
  const FIELDS = `input:not(${NOT_TYPED}), textarea, [contenteditable]:not([contenteditable=false]), ${roles("textbox, searchbox")}`;
  const LISTS = `select, [aria-haspopup], ${roles("combobox")}`;
  const PRESSED = roles("button, link, tab, option, menuitem, menuitemradio, checkbox, radio, switch, treeitem");
  const CONTROLS = `a[href], button, input, summary, label, [onclick], ${PRESSED}, ${FIELDS}, ${LISTS}`;
  const PICKERS = ["date", "time", "datetime-local", "month", "week", "range", "color"];
  const FURNITURE = `nav, header, footer, aside, ${roles("navigation, banner, contentinfo")}`;

  const oneLine = (/** @type {string} */ text) => text.replace(/[\s\u200b]+/g, " ").trim();
  const folded = (/** @type {string} */ text) => oneLine(text.normalize("NFKC").toLowerCase());
  const words = (/** @type {string} */ text) => oneLine(folded(text).replace(/[^\p{L}\p{M}\p{N}]/gu, " "));
  const textOf = (/** @type {Element} */ element) => /** @type {HTMLElement} */ (element).innerText ?? "";
  const hostOf = (/** @type {Element} */ element) => /** @type {ShadowRoot} */ (element.getRootNode()).host;
  const rootOf = (/** @type {Element} */ element) => /** @type {Document | ShadowRoot} */ (element.getRootNode());

  /** @returns {Element[]} In document order. */
  function shownElements() {
    /** @type {Element[]} */
    const shown = [];
    walk((element) => {
      if (element.checkVisibility({ visibilityProperty: true })) shown.push(element);
      return true;
    });
    // The walk takes later siblings first.
    return shown.reverse().filter((element) => [...element.getClientRects()].some((box) => box.width && box.height));
  }

  /** @param {Element} element Whether it is a control, or is drawn as one. */
  function isControl(element) {
    const points = (/** @type {Element | null} */ it) => it && getComputedStyle(it).cursor === "pointer";
    return element.matches(CONTROLS) || Boolean(points(element) && !points(element.parentElement));
  }

  /**
   * What a screen reader calls an element, and then what else a person might.
   * @param {Element} element
   * @returns {string[]}
   */
  function namesOf(element) {
    const ids = element.getAttribute("aria-labelledby")?.split(/\s+/) ?? [];
    const field = /** @type {HTMLInputElement} */ (element);
    const host = element.querySelector("slot") && hostOf(element);
    const names = [
      ids.map((id) => rootOf(element).getElementById(id)?.textContent ?? "").join(" "),
      element.getAttribute("aria-label"),
      // A label may hold its field, whose options are no part of the name.
      ...[...(field.labels ?? [])].map((label) => textOf(label).replace(textOf(element), "")),
      element.matches(`select, ${FIELDS}`) ? "" : textOf(host || element),
      element.matches("input[type=button], input[type=submit], input[type=reset]") ? field.value || field.type : "",
      ...["placeholder", "alt", "title"].map((name) => element.getAttribute(name)),
      element.querySelector("img[alt]")?.getAttribute("alt"),
      element.querySelector("svg > title")?.textContent,
      element.matches("input, select, textarea") ? field.name : "",
    ];
    return names.map((name) => oneLine(name ?? "")).filter(Boolean);
  }

  /**
   * The items whose name is the label; or else is that but for punctuation; or else has its words.
   * @template T
   * @param {T[]} items
   * @param {(item: T) => string[]} namesOfItem
   * @param {string} label
   * @returns {T[]}
   */
  function named(items, namesOfItem, label) {
    const tight = (/** @type {string} */ text) => text.replaceAll(" ", "");
    const exact = tight(folded(label));
    const wanted = words(label);
    const isUnspaced = /[\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}\p{sc=Thai}]/u.test(wanted);
    // A label that ends in an ellipsis may have been cut within a word.
    const part = isUnspaced ? wanted : ` ${wanted}${label.endsWith("…") ? "" : " "}`;
    /** @type {((name: string) => boolean)[]} */
    const tests = [(name) => tight(folded(name)) === exact];
    if (wanted) tests.push((name) => tight(words(name)) === tight(wanted), (name) => ` ${words(name)} `.includes(part));
    const names = items.map(namesOfItem);
    for (const test of tests) {
      const found = items.filter((_, index) => names[index].some(test));
      if (found.length) return found;
    }
    return [];
  }

  /**
   * Leaves one of the elements that a person takes for one thing, and then those that are the likelier meant.
   * @param {Element[]} found
   * @returns {Element[]}
   */
  function narrowed(found) {
    if (found.length > MAX_TARGETS_LISTED) return found;
    const hrefOf = (/** @type {Element} */ it) => (it.matches("a[href]:not([href='#'], [href^=javascript])") ? it.getAttribute("href") : null);
    const labelsOf = (/** @type {Element} */ it) => [...(/** @type {HTMLInputElement} */ (it).labels ?? [])];
    /** @type {((element: Element, index: number, all: Element[]) => boolean)[]} */
    const preferences = [
      (element, _, all) => !labelsOf(element).some((label) => all.includes(label)),
      (element, _, all) => !all.some((other) => other !== element && (element.contains(other) || element === hostOf(other))),
      (element) => element.matches("[role=option]"),
      (element) => Boolean(element.closest("dialog[open], [aria-modal=true]")),
      (element) => !element.matches(FIELDS),
      (element) => !element.closest(FURNITURE),
      (element, index, all) => !hrefOf(element) || all.findIndex((other) => hrefOf(other) === hrefOf(element)) === index,
    ];
    for (const isPreferred of preferences) {
      const preferred = found.filter(isPreferred);
      if (preferred.length) found = preferred;
    }
    return found;
  }

  /**
   * @param {Element} element
   * @returns {string} A selector, as short as will find only this element.
   */
  function pathOf(element) {
    let path = "";
    for (let step = /** @type {Element | null} */ (element); step; step = step.parentElement) {
      const place = [...(step.parentNode?.children ?? [])].indexOf(step) + 1;
      path = (step.id ? `#${CSS.escape(step.id)}` : `${step.localName}:nth-child(${place})`) + (path && `>${path}`);
      if (rootOf(element).querySelectorAll(path).length === 1) break;
    }
    return path;
  }

  /** @type {(reason: string, targets?: string[], count?: number) => Missed} */
  function miss(reason, targets = [], count = targets.length) {
    const listed = targets.slice(0, MAX_TARGETS_LISTED).map((name) => name.slice(0, MAX_NAME_LENGTH).toWellFormed());
    return { missed: { reason, targets: listed, count } };
  }

  /** @param {Element[]} elements Their names, each once, those in the content before those around it. */
  function listed(elements) {
    const isFurniture = (/** @type {Element} */ it) => Number(Boolean(it.closest(FURNITURE)));
    const rank = (/** @type {Element} */ it) => 2 * Number(it.matches("a[href]:not([role])")) + isFurniture(it);
    return [...new Set(elements.toSorted((a, b) => rank(a) - rank(b)).flatMap((it) => namesOf(it).slice(0, 1)))];
  }

  /**
   * Acts on the one element that a label names.
   * @param {string} label
   * @param {(element: Element) => boolean} suits Whether the action can be done to an element.
   * @param {(element: Element) => Aim} act
   * @returns {Aim}
   */
  function withTarget(label, suits, act) {
    const shown = shownElements();
    const suited = shown.filter(suits);
    let found;
    if (label.startsWith("css:")) {
      try {
        found = (suits === isControl ? shown : suited).filter((element) => element.matches(label.slice(4)));
      } catch {
        return miss("bad_selector");
      }
    } else {
      found = named(suited, namesOf, label);
      // Anything may have a listener.
      const says = (/** @type {Element} */ it) => !it.firstElementChild && folded(it.textContent) === folded(label);
      found = narrowed(found.length || suits !== isControl ? found : shown.filter(says));
    }
    if (!found.length) return miss("no_target", listed(suited));
    if (found.length > 1) {
      const first = found.slice(0, MAX_TARGETS_LISTED);
      const names = listed(first);
      return miss("ambiguous", names.length === first.length ? names : first.map((it) => `css:${pathOf(it)}`), found.length);
    }
    return found[0].matches(":disabled, [aria-disabled=true]") ? miss("disabled") : act(found[0]);
  }

  /**
   * A point of an element as the top window has it, or null if a click there would reach something else.
   * @param {Element} element
   * @param {number} x
   * @param {number} y
   * @returns {[number, number] | null}
   */
  function reached(element, x, y) {
    const hit = rootOf(element).elementFromPoint(x, y);
    const isSlotted = Boolean(element.querySelector("slot") && hostOf(element)?.contains(hit));
    if (!element.contains(hit) && !isSlotted && hit?.closest("label")?.control !== element) return null;
    const frame = element.ownerDocument.defaultView?.frameElement;
    if (!frame) return [x, y];
    const { left, top } = frame.getBoundingClientRect();
    return reached(frame, x + left + frame.clientLeft, y + top + frame.clientTop);
  }

  /** @type {(element: Element) => Aim} */
  function aimAt(element) {
    // A link or form opens here, where it can be read, and not in another window or as a download.
    for (const leads of [element.closest("a"), element.closest("form")]) {
      if ((leads?.getAttribute("target") ?? document.querySelector("base")?.target) === "_blank") {
        leads?.setAttribute("target", "_top");
      }
    }
    if (element.closest("a")?.protocol.startsWith("http")) element.closest("a")?.removeAttribute("download");
    // A bar that sticks to one edge may cover it in one place and not in another.
    for (const block of /** @type {const} */ (["center", "start", "end"])) {
      element.scrollIntoView({ block, inline: "nearest", behavior: "instant" });
      for (const { left, top, width, height } of element.getClientRects()) {
        const at = reached(element, left + width / 2, top + height / 2);
        if (at) return { at };
      }
    }
    return miss("covered", listed(shownElements().filter((it) => isControl(it) && isUncovered(it))));
  }

  /** @param {Element} element */
  function isUncovered(element) {
    const { left, top, width, height } = element.getBoundingClientRect();
    return reached(element, left + width / 2, top + height / 2) !== null;
  }

  /**
   * Sets what the browser's own pop-up would, since input events do not reach that.
   * @param {Element} field
   * @param {"value" | "selectedIndex"} property
   * @param {string | number} value
   * @returns {Aim}
   */
  function pick(field, property, value) {
    // Through the prototype, since React hides a change that is made on the element itself from its handlers.
    Reflect.set(Object.getPrototypeOf(field), property, value, field);
    if (Reflect.get(field, property) !== value) return miss("no_option");
    for (const kind of ["input", "change"]) field.dispatchEvent(new Event(kind, { bubbles: true, composed: true }));
    return "done";
  }

  /** @type {(label: string) => Aim} */
  const click = (label) => withTarget(label, isControl, aimAt);

  /** @type {(label: string, text: string) => Aim} */
  const type = (label, text) =>
    withTarget(
      label,
      (element) => element.matches(FIELDS),
      (field) => {
        if (field.hasAttribute("readonly")) return miss("disabled");
        return PICKERS.includes(field.getAttribute("type") ?? "") ? pick(field, "value", text) : aimAt(field);
      },
    );

  /** @type {(label: string, wanted: string) => Aim} */
  const select = (label, wanted) =>
    withTarget(
      label,
      (element) => element.matches(LISTS),
      (list) => {
        if (list.localName !== "select") return aimAt(list);
        const options = [.../** @type {HTMLSelectElement} */ (list).options].filter((option) => !option.disabled);
        const found = named(options, (option) => [option.label, option.value], wanted);
        if (found.length === 1) return pick(list, "selectedIndex", found[0].index);
        const labels = (found.length ? found : options).map((option) => option.label);
        return miss(found.length ? "ambiguous" : "no_option", labels);
      },
    );

  /** @type {(text: string) => Aim} */
  function wait(text) {
    const roots = shownElements().filter((element) => element.localName === "body" || element.parentNode !== element.parentElement);
    return roots.some((root) => folded(textOf(root)).includes(folded(text))) ? "done" : miss("text_not_seen");
  }

  /**
   * Scrolls the window and the largest pane to their ends, a screen at a time so that all of the page comes into view.
   * @returns {Promise<boolean>} Whether anything moved.
   */
  async function scroll() {
    const isPane = (/** @type {Element} */ it) =>
      it.scrollHeight > it.clientHeight && /auto|scroll/.test(getComputedStyle(it).overflowY);
    const area = (/** @type {Element} */ it) => it.clientWidth * it.clientHeight;
    const largest = shownElements().filter(isPane).toSorted((a, b) => area(b) - area(a)).slice(0, 1);
    const panes = [document.scrollingElement ?? document.documentElement, ...largest];
    const position = () => panes.reduce((sum, pane) => sum + pane.scrollTop, 0);
    /** @type {{keep: (scrolled: number, top: number) => boolean}} */
    const rows = Reflect.get(window, "occamflowRows");
    const keepRows = () => rows.keep(position(), Math.max(0, largest[0]?.getBoundingClientRect().top ?? 0));
    // Observers are told after the frame's callbacks.
    const nextFrame = () => new Promise((resolve) => requestAnimationFrame(() => setTimeout(resolve)));
    keepRows();
    let steps = 0;
    for (; steps < MAX_SCROLL_STEPS; steps++) {
      const before = position();
      for (const pane of panes) pane.scrollBy({ top: 0.9 * Math.min(pane.clientHeight, innerHeight), behavior: "instant" });
      if (position() === before) break;
      await nextFrame();
      if (keepRows()) {
        // A framework may draw the new rows a frame after it hears of the scroll.
        await nextFrame();
        keepRows();
      }
    }
    return steps > 0;
  }

  Object.defineProperty(window, "occamflowTargets", { value: Object.freeze({ click, type, select, wait, scroll }) });
})();
