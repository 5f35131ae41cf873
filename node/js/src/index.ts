/**
 * Locks from a group of raa nodes, over their HTTP API. All times are milliseconds.
 *
 *     const client = new Client({ nodes: ["https://alpha:8443", "https://beta:8443"], token });
 *     await client.withLock("orders", { ttl: 10_000 }, async ({ token, signal }) => { ... });
 *
 * A hold is renewed in the background, at whichever node answers. If that fails for too long, its signal aborts
 * before anybody else can get the lock.
 */
import { randomUUID } from "node:crypto";

import { hasCode, RaaError } from "./error.js";
import { Hold } from "./hold.js";
import { Nodes, USUAL_PATIENCE } from "./nodes.js";

export { Hold, RaaError };

const LONGEST_WAIT = 3650 * 86_400_000; // that the API takes
const ANSWER_TIME = 10_000; // that the nodes get beyond the wait

export interface ClientOptions {
  /** The URLs of the nodes, or of a load balancer in front of them. */
  nodes: readonly string[];
  /** The content of the file that `raa keygen --http` wrote. */
  token: string;
  /** The certificate of a private authority to trust, in PEM. */
  ca?: string | Uint8Array;
}

export interface LockOptions {
  /**
   * How long the lock stays taken if this program dies. It is 10 s by default. A hold survives an outage that is
   * shorter than about two fifths of it.
   */
  ttl?: number;
  /** Fail with "busy" after this time. With 0 it only tries. By default it waits for as long as it takes. */
  wait?: number;
  /** Let other shared holders in too. */
  shared?: boolean;
  /** Make the lock a semaphore with this many slots. */
  limit?: number;
  /** `raa status` and `raa history` show it. */
  label?: string;
  /**
   * It ends the wait, with its reason, or as "unavailable" if every node has failed. The hold does not depend on it.
   */
  signal?: AbortSignal;
}

/** Any number of tasks may share a client, and they exclude each other too. */
export class Client {
  private readonly nodes: Nodes;

  /** It does not contact a node. */
  constructor({ nodes, token, ca }: ClientOptions) {
    const bearer = String(token).trim();
    if (!/^raa_\S+$/.test(bearer)) {
      throw new RaaError("invalid", "that is no token; give the content of the file from `raa keygen --http`");
    }
    if (!Array.isArray(nodes) || nodes.length === 0) {
      throw new RaaError("invalid", 'there are no nodes; give a list of URLs, such as ["https://alpha:8443"]');
    }
    this.nodes = new Nodes(nodes, bearer, ca);
  }

  /** Waits for its turn in the lock's queue. It fails with "unavailable" if no node can serve it for 30 s. */
  async lock(name: string, options: LockOptions = {}): Promise<Hold> {
    const { ttl = 10_000, wait = Infinity, shared, limit, label, signal, ...unknown } = options;
    if (typeof options !== "object" || Object.keys(unknown).length > 0) {
      const known = "an object with any of ttl, wait, shared, limit, label and signal";
      throw new RaaError("invalid", `the options must be ${known}, and not ${JSON.stringify(options) ?? "a function"}`);
    }
    // JSON would turn these into null, and the hold would never expire.
    if (!Number.isFinite(ttl) || !(wait >= -Infinity)) {
      throw new RaaError("invalid", "ttl and wait are numbers of milliseconds, and ttl is finite");
    }
    const longest = Math.min(Math.max(wait, 0), LONGEST_WAIT);
    const until = performance.now() + longest;
    // Every attempt names the same owner, so a repeat finds a hold whose answer was lost.
    const fields = { shared, limit, label, lock: name, owner: `js-${randomUUID()}`, ttl_ms: Math.round(ttl) };
    const granted = await this.nodes.call({
      path: "acquire",
      body: () => ({ ...fields, wait_ms: Math.max(Math.floor(until - performance.now()), 0) }),
      patience: USUAL_PATIENCE,
      timeout: longest + ANSWER_TIME,
      signal,
      waits: true,
    });
    const hold = new Hold(this.nodes, name, granted);
    await hold.keep(signal);
    return hold;
  }

  /** Runs `work` under the lock, and gives its result. It fails with "lost" if the lock was lost meanwhile. */
  async withLock<T>(name: string, options: LockOptions, work: (hold: Hold) => T | Promise<T>): Promise<T> {
    const hold = await this.lock(name, options);
    try {
      return await work(hold);
    } finally {
      // A release that no node hears does not spoil the work, and the TTL frees the lock.
      await hold.release().catch((error: unknown) => {
        if (hasCode(error, "lost")) throw error;
      });
    }
  }
}
