// Runs a job under a lock of the Node.js client. harness/languages.py describes it.
import { spawn } from "node:child_process";
import { once } from "node:events";
import process from "node:process";
import { inspect } from "node:util";

import { Client, RaaError } from "raa";

const { nodes, token, lock, job, cancel, tasks = 1, times = 1, ...options } = JSON.parse(process.argv[2]);

async function runJob({ token, slot, signal, timeLeft }) {
  if (!job) return;
  const env = { ...process.env, RAA_TOKEN: token, RAA_SLOT: slot ?? 0, RAA_LOCK: lock };
  const child = spawn("sh", ["-c", job], { env, stdio: "inherit", detached: true });
  const stop = () => {
    process.stdout.write(`told with ${Math.floor(timeLeft())} ms left\n`);
    process.kill(-child.pid, "SIGKILL");
  };
  signal.addEventListener("abort", stop);
  await once(child, "exit");
  signal.removeEventListener("abort", stop);
}

// It ends by itself, which shows that the client leaves no timer or socket that keeps a program alive.
try {
  const client = new Client({ nodes, token });
  if (inspect(client, { depth: 9 }).includes(token.trim())) throw new Error("the client shows its token");
  await Promise.all(Array.from({ length: tasks }, async () => {
    for (let turn = 0; turn < times; turn++) {
      const signal = cancel === undefined ? undefined : globalThis.AbortSignal.timeout(cancel);
      await client.withLock(lock, { ...options, signal }, runJob);
    }
  }));
} catch (error) {
  if (!(error instanceof RaaError) && error.name !== "TimeoutError") throw error;
  process.stdout.write(error instanceof RaaError ? `${error.code}: ${error.message}\n` : "cancelled:\n");
  process.exitCode = 1;
}
