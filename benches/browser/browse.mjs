// "Open, click, read" with occam_browse, beside Playwright and its MCP server on the same Chromium.
//
//     npm install && node browse.mjs OCCAMFLOW CHROMIUM [ROUNDS]
//
// The page is Swagger UI with an API of 30 operations, and the click opens one of them. A round takes 12 seconds or more.
import { mkdtemp, readFile, rm } from "node:fs/promises";
import { createServer } from "node:http";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { StdioClientTransport } from "@modelcontextprotocol/sdk/client/stdio.js";
import { countTokens } from "gpt-tokenizer/encoding/o200k_base";
import { chromium } from "playwright-core";

/** @typedef {() => Promise<string>} Task It gives all the text that a model would be sent. */

const [binary, executablePath, rounds = "7"] = process.argv.slice(2);
const MODULES = join(import.meta.dirname, "node_modules");
const MAX_TASK_MS = 90_000;
const LABEL = "POST /berths Add to the berths";
const WANTED = "One of the berths is in use";
const PAGE = `<!doctype html><html lang="en"><title>Harbour API</title><link rel="stylesheet" href="/swagger-ui.css">
<div id="ui"></div><script src="/swagger-ui-bundle.js"></script>
<script>SwaggerUIBundle({ url: "/openapi.json", dom_id: "#ui", validatorUrl: null })</script>`;

function api() {
  const things = ["berths", "boats", "crews", "tides", "buoys", "locks", "cranes", "invoices", "permits", "pilots"];
  const verbs = { get: "List", post: "Add to", delete: "Remove from" };
  const operations = (/** @type {string} */ thing) =>
    Object.entries(verbs).map(([method, verb]) => [
      method,
      {
        tags: [thing],
        summary: `${verb} the ${thing}`,
        parameters: [{ name: "harbour", in: "query", description: "The harbour's code", schema: { type: "string" } }],
        responses: { 200: { description: "It worked" }, 409: { description: `One of the ${thing} is in use` } },
      },
    ]);
  const paths = Object.fromEntries(things.map((thing) => [`/${thing}`, Object.fromEntries(operations(thing))]));
  return JSON.stringify({ openapi: "3.0.0", info: { title: "Harbour API", version: "1.0" }, paths });
}

async function serve() {
  const asset = (/** @type {string} */ name) => readFile(join(MODULES, "swagger-ui-dist", name), "utf8");
  const files = new Map([
    ["/", ["text/html", PAGE]],
    ["/openapi.json", ["application/json", api()]],
    ["/swagger-ui.css", ["text/css", await asset("swagger-ui.css")]],
    ["/swagger-ui-bundle.js", ["text/javascript", await asset("swagger-ui-bundle.js")]],
  ]);
  const server = createServer((request, response) => {
    const [type, body] = files.get(request.url ?? "") ?? ["text/plain", ""];
    response.writeHead(body ? 200 : 404, { "content-type": `${type}; charset=utf-8` }).end(body);
  });
  await new Promise((listening) => server.listen(0, "127.0.0.1", () => listening(null)));
  return { server, host: `127.0.0.1:${/** @type {import("node:net").AddressInfo} */ (server.address()).port}` };
}

/** @param {import("@modelcontextprotocol/sdk/client/stdio.js").StdioServerParameters} parameters */
async function connect(parameters) {
  const client = new Client({ name: "benchmark", version: "1" });
  await client.connect(new StdioClientTransport(parameters));
  /** @type {(name: string, args?: Record<string, unknown>) => Promise<string>} */
  const call = async (name, args = {}) => {
    const { content, isError } = await client.callTool({ name, arguments: args });
    const text = /** @type {{text?: string}[]} */ (content).map((part) => part.text ?? "").join("\n");
    if (isError) throw new Error(`${name}: ${text}`);
    return text;
  };
  return { call, close: () => client.close() };
}

const folder = await mkdtemp(join(tmpdir(), "browse-"));
const { server, host } = await serve();
const url = `http://${host}/`;
const ours = await connect({
  command: resolve(binary),
  args: ["serve"],
  env: { OCCAM_STATE_DIR: folder, OCCAM_ALLOW_PRIVATE_URLS: host, OCCAM_BROWSER_EXECUTABLE_PATH: executablePath },
});
const options = ["--headless", "--isolated", "--no-sandbox", "--executable-path", executablePath];
const mcp = await connect({ command: "node", args: [join(MODULES, "@playwright/mcp/cli.js"), ...options], cwd: folder });
const browser = await chromium.launch({ executablePath });

/** Closing a context is not timed, but has to end before the next task starts. */
let closing = Promise.resolve();

/**
 * @param {(page: import("playwright-core").Page) => Promise<unknown>} steps
 * @returns {Task} With a fresh context, as occam_browse has.
 */
const script = (steps) => async () => {
  const context = await browser.newContext();
  const page = await context.newPage();
  await steps(page);
  const html = await page.content();
  closing = context.close();
  return html;
};
const button = (/** @type {import("playwright-core").Page} */ page) => page.getByRole("button", { name: LABEL });

/** @type {Record<string, Task>} */
const tasks = {
  occam_browse: () => ours.call("occam_browse", { url, actions: [`click ${LABEL}`] }),
  // The page is read first, to learn the label.
  "occam_transcode, then occam_browse": async () => (await ours.call("occam_transcode", { url })) + (await tasks.occam_browse()),
  // As one that serves any page has to. The pause is what Playwright's own MCP server allows a click.
  "Playwright, waiting for quiet": script(async (page) => {
    await page.goto(url, { waitUntil: "networkidle" });
    await button(page).click();
    await page.waitForTimeout(500);
  }),
  "Playwright, told the text to wait for": script(async (page) => {
    await page.goto(url);
    await button(page).click();
    await page.getByText(WANTED).waitFor();
  }),
  // The fewest tokens: with the selector known, it returns only what the click changed, and the page is never read.
  "Playwright's MCP server, the change only": async () => {
    const opened = await mcp.call("browser_navigate", { url });
    const clicked = await mcp.call("browser_click", { target: `role=button[name="${LABEL}"]` });
    return opened + clicked + (clicked.includes(WANTED) ? "" : await mcp.call("browser_snapshot"));
  },
  // As a model uses it: it reads the page to find the reference of what it will click.
  "Playwright's MCP server, reading the page": async () => {
    let sent = await mcp.call("browser_navigate", { url });
    if (!sent.includes(LABEL)) sent += await mcp.call("browser_snapshot");
    sent += await mcp.call("browser_click", { target: new RegExp(`${LABEL}.*?ref=(\\w+)`).exec(sent)?.[1] });
    return sent + (sent.includes(WANTED) ? "" : await mcp.call("browser_snapshot"));
  },
};

// The tasks take turns, so that a busy machine slows them alike. The first round warms them up.
const runs = Object.entries(tasks).map(([name, task]) => ({
  name,
  task,
  times: /** @type {number[]} */ ([]),
  tokens: /** @type {number[]} */ ([]),
  missed: 0,
}));
for (let round = 0; round <= Number(rounds); round++) {
  console.error(round ? `Round ${round} of ${rounds}` : "Warming up");
  for (const run of runs) {
    // Some of Playwright's calls have no time limit of their own.
    const watchdog = setTimeout(() => {
      throw new Error(`"${run.name}" did not finish`);
    }, MAX_TASK_MS);
    await sleep(1000);
    const started = performance.now();
    const text = await run.task();
    const time = performance.now() - started;
    await closing;
    clearTimeout(watchdog);
    if (round === 0) continue;
    run.times.push(time);
    run.tokens.push(countTokens(text));
    run.missed += Number(!text.includes(WANTED));
  }
}

const median = (/** @type {number[]} */ values) => values.toSorted((a, b) => a - b)[values.length >> 1];
const ratio = (/** @type {number[]} */ theirs, /** @type {number[]} */ own) => +(median(theirs) / median(own)).toFixed(2);
const rows = runs.map(({ name, times, tokens, missed }) => [
  name,
  {
    ms: Math.round(median(times)),
    "times ours": ratio(times, runs[0].times),
    tokens: median(tokens),
    "tokens over ours": ratio(tokens, runs[0].tokens),
    "lacked the text": missed,
  },
]);
console.table(Object.fromEntries(rows));

await Promise.all([ours.close(), mcp.close(), browser.close()]);
server.close();
await rm(folder, { recursive: true });
