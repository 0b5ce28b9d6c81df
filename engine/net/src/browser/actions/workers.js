// Runs after page.js in a visit that has actions. A site's search often asks a worker, whose requests and work are not
// seen from here. So each question to one sets a timer until it is answered, and the page is not settled meanwhile.
(() => {
  const MAX_ANSWER_MS = 2000;
  /** @type {WeakMap<EventTarget, number[]>} */
  const questions = new WeakMap();

  /** @param {EventTarget} channel */
  function awaitAnswer(channel) {
    const timers = questions.get(channel) ?? [];
    if (!questions.has(channel)) channel.addEventListener("message", () => clearTimeout(timers.shift()));
    questions.set(channel, timers);
    timers.push(setTimeout(() => timers.shift(), MAX_ANSWER_MS));
  }

  for (const { prototype } of [Worker, MessagePort]) {
    const { postMessage } = prototype;
    /** @type {(this: EventTarget, message: unknown, ...rest: unknown[]) => void} */
    prototype.postMessage = function (message, ...rest) {
      Reflect.apply(postMessage, this, [message, ...rest]);
      // Schedulers post null or a number to a port of their own, and get no answer.
      if (this instanceof Worker || (message && typeof message === "object")) awaitAnswer(this);
    };
  }
})();
