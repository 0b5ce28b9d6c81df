#!/usr/bin/env node
// The npm package's command. It runs the binary of the optional dependency that npm chose for this machine.

const { spawn } = require("node:child_process");
const { constants } = require("node:os");

/** @returns {string} */
function binary() {
  const name = `occamflow-${process.platform}-${process.arch}`;
  try {
    return require.resolve(`${name}/occamflow${process.platform === "win32" ? ".exe" : ""}`);
  } catch {
    console.error(
      `occamflow: the package ${name} is not installed. Either optional dependencies were left out, ` +
        "or there is no build for this machine, and it has to be built with cargo.",
    );
    process.exit(1);
  }
}

const child = spawn(binary(), process.argv.slice(2), { stdio: "inherit" });

/** @type {NodeJS.Signals[]} */
const passedOn = ["SIGINT", "SIGTERM", "SIGHUP"];
for (const signal of passedOn) {
  process.on(signal, () => child.kill(signal));
}
child.on("error", (error) => {
  console.error(`occamflow: ${error.message}`);
  process.exit(1);
});
child.on("exit", (code, signal) => process.exit(signal ? 128 + constants.signals[signal] : code));
