// Runs after page.js in a visit that has actions. A site's search often asks a worker, whose requests and work are not
// seen from here. So each question to one sets a timer until it is answered, and the page is not settled meanwhile.
(() => {
  const MAX_ANSWER_MS = 2000;
  /** @type {WeakMap<Worker, number[]>} */
  const questions = new WeakMap();
  const { postMessage } = Worker.prototype;

  /** @type {(this: Worker, ...message: unknown[]) => void} */
  Worker.prototype.postMessage = function (...message) {
    Reflect.apply(postMessage, this, message);
    const timers = questions.get(this) ?? [];
    if (!questions.has(this)) this.addEventListener("message", () => clearTimeout(timers.shift()));
    questions.set(this, timers);
    timers.push(setTimeout(() => timers.shift(), MAX_ANSWER_MS));
  };
})();
