// Runs in each document before the page's own scripts. It tells how far the page has come, and serializes it.
(() => {
  const { setTimeout, clearTimeout, requestIdleCallback } = window;
  const NOT_TEXT = new Set(["head", "script", "style", "noscript", "noframes", "template"]);
  // What only a browser without scripts shows, and styles, which a snapshot has already applied.
  const UNSEEN = "noscript, style, link[rel~=stylesheet]";
  const USUAL_STYLE = {
    opacity: "1",
    filter: "none",
    transform: "none",
    scale: "none",
    clip: "auto",
    "clip-path": "none",
    "text-indent": "0px",
    "content-visibility": "visible",
  };

  /** @type {Map<number | undefined, number>} When each pending timer is due. */
  const timers = new Map();
  // A timer that keeps setting itself again is a poll or an animation, so only the first few of a chain count.
  const MAX_CHAIN_LENGTH = 4;
  let chain = 0;

  /** @type {(handler: TimerHandler, delay?: number, ...rest: unknown[]) => number} */
  window.setTimeout = (handler, delay, ...rest) => {
    if (typeof handler !== "function") return setTimeout(handler, delay);
    const place = chain + 1;
    const id = setTimeout(() => {
      timers.delete(id);
      chain = place;
      try {
        handler.apply(window, rest);
      } finally {
        chain = 0;
      }
    }, delay);
    if (place <= MAX_CHAIN_LENGTH) timers.set(id, performance.now() + (Number(delay) || 0));
    return id;
  };
  /** @type {(id?: number) => void} */
  window.clearTimeout = window.clearInterval = (id) => {
    timers.delete(id);
    clearTimeout(id);
  };

  // A static page has nothing that could add to it later: no script, event handler, frame, refresh or navigation.
  // Elements are checked as they are parsed, since a script may remove itself.
  let isStatic = true;
  const ACTIVE = "script, iframe, frame, object, embed, meta[http-equiv=refresh]";
  const isActive = (/** @type {Node} */ node) =>
    node instanceof Element && (node.matches(ACTIVE) || node.getAttributeNames().some((name) => name.startsWith("on")));
  new MutationObserver((records, observer) => {
    if (!records.some((record) => [...record.addedNodes].some(isActive))) return;
    isStatic = false;
    observer.disconnect();
  }).observe(document, { childList: true, subtree: true });

  // Chromium reports a download some time after the click. A pending timer keeps the page unsettled until then.
  const DOWNLOAD_NOTICE_MS = 1500;
  window.navigation?.addEventListener("navigate", (event) => {
    if (!event.destination.sameDocument) isStatic = false;
    if (event.downloadRequest !== null) window.setTimeout(() => {}, DOWNLOAD_NOTICE_MS);
  });

  /** @type {WeakSet<Element>} The elements whose coming into view a script waits for, as at an endless list's end. */
  const watched = new WeakSet();
  const { observe } = IntersectionObserver.prototype;
  /** @type {(this: IntersectionObserver, target: Element) => void} */
  IntersectionObserver.prototype.observe = function (target) {
    observe.call(this, target);
    watched.add(target);
  };

  /**
   * The page that a frame shows, if it came from this origin without an error. A blank frame that a script wrote into
   * has its owner's address, and is how advertisements are placed.
   * @param {Element} element
   * @returns {Document | null}
   */
  function framed(element) {
    if (element.localName !== "iframe" && element.localName !== "frame") return null;
    const { contentDocument: inner, clientWidth, clientHeight } = /** @type {HTMLIFrameElement} */ (element);
    if (!inner?.body || !inner.URL.startsWith("http") || inner.URL === element.ownerDocument.URL) return null;
    const [load] = inner.defaultView?.performance.getEntriesByType("navigation") ?? [];
    const status = /** @type {PerformanceNavigationTiming | undefined} */ (load)?.responseStatus ?? 0;
    const isShown = clientWidth > 1 && clientHeight > 1 && inner.body.checkVisibility({ visibilityProperty: true });
    return status < 400 && isShown ? inner : null;
  }

  /** @type {(frame: Element) => boolean} Whether it is shown and from another origin, so that a reply may name it. */
  const isForeign = (frame) =>
    frame.clientWidth > 1 &&
    frame.clientHeight > 1 &&
    (URL.parse(frame.getAttribute("src") ?? "", frame.baseURI)?.origin ?? location.origin) !== location.origin;

  /**
   * Visits the elements of the document, of its open shadow roots and of its frames.
   * @param {(element: Element) => boolean} visit Says whether to go on into the element.
   */
  function walk(visit) {
    const stack = [...document.children];
    for (let element = stack.pop(); element; element = stack.pop()) {
      if (NOT_TEXT.has(element.localName) || !visit(element)) continue;
      for (const parent of [element, element.shadowRoot, framed(element)]) {
        for (let child = parent?.firstElementChild; child; child = child.nextElementSibling) stack.push(child);
      }
    }
  }

  // A frame's nodes are no instances of this window's classes, so they are told by their type or namespace.
  /** @type {(parent: Node | null) => Text[]} */
  const ownText = (parent) =>
    /** @type {Text[]} */ ([...(parent?.childNodes ?? [])].filter((node) => node.nodeType === Node.TEXT_NODE));

  /**
   * Puts a frame's page in its place, with addresses that still lead where they did.
   * @param {Element} frame
   * @param {Document} inner
   */
  function unframe(frame, inner) {
    for (const name of ["href", "src"]) {
      for (const element of inner.body.querySelectorAll(`a[${name}], area[${name}], img[${name}]`)) {
        const address = element.getAttribute(name) ?? "";
        if (URL.canParse(address, inner.baseURI)) element.setAttribute(name, new URL(address, inner.baseURI).href);
      }
    }
    replace(frame, "div", inner.body);
  }

  /** @param {Document} page A parser would drop what now stands in its framesets. */
  function dissolveFramesets(page) {
    for (const notice of page.querySelectorAll("noframes")) notice.remove();
    for (const set of page.querySelectorAll("frameset")) replace(set, set === page.body ? "body" : "div", set);
  }

  /** @type {(old: Element, tag: string, source: Element) => void} A new element with the children of `source`. */
  function replace(old, tag, source) {
    const element = old.ownerDocument.createElement(tag);
    while (source.firstChild) element.append(source.firstChild);
    old.replaceWith(element);
  }

  /** @returns {Promise<{loading: boolean, busy: boolean, isStatic: boolean, textLength: number, nextTimerMs: number | null}>} */
  async function progress() {
    /** @type {IdleDeadline} */
    const idle = await new Promise((resolve) => requestIdleCallback(resolve, { timeout: 100 }));
    let textLength = 0;
    walk((element) => {
      for (const text of [...ownText(element), ...ownText(element.shadowRoot)]) textLength += text.data.trim().length;
      return true;
    });
    const nextTimer = [...timers.values()].reduce((a, b) => Math.min(a, b), Infinity);
    const nextTimerMs = timers.size ? Math.max(0, nextTimer - performance.now()) : null;
    return { loading: document.readyState === "loading", busy: idle.didTimeout, isStatic, textLength, nextTimerMs };
  }

  /**
   * The part of an element's computed style that may hide it or its text, as declarations. The reader judges them as it
   * does those of a page that was fetched over HTTP, so this errs on the side of saying too much.
   * @param {Element} element
   * @param {CSSStyleDeclaration} style
   * @returns {string}
   */
  function doubtfulStyle(element, style) {
    /** @type {string[]} */
    const names = [];
    const box = element.getBoundingClientRect();
    // Every element has offsets and a size, which mean something only where they have had this effect.
    const isOutside = box.right + scrollX <= 0 || box.bottom + scrollY <= 0 || box.left > 2 * innerWidth;
    if (isOutside) names.push("left", "top", "margin-left", "margin-top");
    if (style.overflow !== "visible" && Math.min(box.width, box.height) <= 2) names.push("width", "height", "overflow");
    for (const [name, usual] of Object.entries(USUAL_STYLE)) {
      if (style.getPropertyValue(name) !== usual) names.push(name);
    }
    const isFaint = (/** @type {CSSStyleDeclaration} */ { fontSize, color, webkitTextFillColor }) =>
      parseFloat(fontSize) <= 2 || [color, webkitTextFillColor].some((paint) => /^rgba|\//.test(paint));
    const outer = element.parentElement && getComputedStyle(element.parentElement);
    if (isFaint(style) || (outer && isFaint(outer)) || style.color === style.backgroundColor) {
      names.push("font-size", "color", "-webkit-text-fill-color", "background-color", "background-clip");
      names.push("text-shadow", "-webkit-text-stroke-width");
    }
    if (!names.length) return "";
    if (/[1-9]/.test(style.transitionDuration)) names.push("transition-property");
    names.push("animation-name", "will-change");
    return names.map((name) => `${name}:${style.getPropertyValue(name)}`).join(";");
  }

  /**
   * The document as HTML, with open shadow roots declared and frames in place. Its style sheets are replaced by their
   * effect: `hidden` on what is not displayed and on frames with nothing to read, and inline styles on what is in doubt.
   * @param {number} limit The length past which the result is null.
   * @returns {string | null}
   */
  function snapshot(limit) {
    /** @type {ShadowRoot[]} */
    const shadowRoots = [];
    /** @type {Element[]} */
    const hidden = [];
    /** @type {Element[]} */
    const sentinels = [];
    /** @type {ChildNode[]} */
    const unseen = [...document.querySelectorAll(UNSEEN)];
    /** @type {[Element, string][]} */
    const doubtful = [];
    /** @type {[Element, Document][]} Each after the frame that holds it. */
    const frames = [];
    // Some pages veil their whole body until a font or a tracker has loaded.
    const veiled = !document.body || getComputedStyle(document.body).visibility !== "visible";
    walk((element) => {
      if (element === document.documentElement || element === document.body) return true;
      if (element.namespaceURI === "http://www.w3.org/1998/Math/MathML") return false;
      const style = getComputedStyle(element);
      if (style.display === "none") {
        hidden.push(element);
        return false;
      }
      if (style.visibility !== "visible" && !veiled) {
        doubtful.push([element, "visibility:hidden"]);
        return false;
      }
      doubtful.push([element, doubtfulStyle(element, style)]);
      // Links and pictures are watched too, to be fetched in good time.
      if (watched.has(element) && element.matches("div, li, span") && element.textContent.trim().length < 20) {
        sentinels.push(element);
      }
      if (element.shadowRoot) shadowRoots.push(element.shadowRoot);
      const inner = framed(element);
      if (inner) frames.push([element, inner]);
      else if (element.localName === "iframe" && !isForeign(element)) hidden.push(element);
      return true;
    });
    for (const element of sentinels) element.toggleAttribute("data-occamflow-watched", true);
    for (const element of hidden) element.toggleAttribute("hidden", true);
    for (const [element, declarations] of doubtful) {
      if (declarations) element.setAttribute("style", `${element.getAttribute("style") ?? ""};${declarations}`);
    }
    for (const [, inner] of frames) unseen.push(...inner.querySelectorAll(UNSEEN));
    for (const node of unseen) node.remove();
    for (const [frame, inner] of frames.reverse()) {
      dissolveFramesets(inner);
      unframe(frame, inner);
    }
    if (frames.length) dissolveFramesets(document);
    const root = document.documentElement;
    const startTag = /** @type {Element} */ (root.cloneNode()).outerHTML.replace(/<\/[^<]*$/, "");
    const html = `<!doctype html>${startTag}${root.getHTML({ shadowRoots })}`;
    return html.length > limit ? null : html.toWellFormed();
  }

  /** @param {{origin: string, localStorage: {name: string, value: string}[]}[]} origins */
  function restore(origins) {
    const items = origins.find(({ origin }) => origin === `${location.origin}/`)?.localStorage ?? [];
    for (const { name, value } of items) if (localStorage.getItem(name) === null) localStorage.setItem(name, value);
  }

  Object.defineProperty(window, "occamflow", { value: Object.freeze({ progress, snapshot, restore, walk }) });
})();
