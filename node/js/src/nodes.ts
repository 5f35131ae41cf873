// Calls of the API. Each goes to one node after another until one of them settles it, and may be repeated.
import * as http from "node:http";
import * as https from "node:https";

import { RaaError } from "./error.js";

export const USUAL_PATIENCE = 2_000;
const GIVE_UP_AFTER = 30_000; // in which no node could serve a call
const IDLE_TIME = 60_000; // a node closes a connection after 75 s
const MOST_OPEN = 3; // attempts at one call
const LONGEST_ANSWER = 1 << 16;

/** The monotonic clock stands still in a suspended machine, and the wall clock may be set back. So both count. */
export class Stopwatch {
  private readonly steady = performance.now();
  private readonly wall = Date.now();

  passed(): number {
    return Math.max(performance.now() - this.steady, Date.now() - this.wall);
  }
}

export interface Call {
  path: string;
  body: () => object;
  /** How long a node gets before the next is asked too. */
  patience: number;
  /** The call fails after this long. */
  timeout?: number;
  signal?: AbortSignal;
  /** A node may take any time, as long as it shows that it is alive. */
  waits?: boolean;
  /** A node that refuses our token does not settle it, as another may know the token. */
  persists?: boolean;
  onFailure?: (failure: RaaError) => void;
}

export interface Answer {
  token: string;
  valid_for_ms: number;
  slot?: number;
  sent: Stopwatch;
}

type Body = Answer & { code?: string; detail?: string };

/** No node has said this. */
class Silence extends RaaError {
  constructor(message: string) {
    super("unavailable", message);
  }
}

export class Nodes {
  private readonly urls: string[];
  private readonly agents: Record<string, http.Agent>;
  private readonly token: () => string; // so that logging a client or a hold does not show it
  private preferred = 0; // the node that answered last

  constructor(urls: readonly string[], token: string, ca?: string | Uint8Array) {
    this.token = () => token;
    this.urls = urls.map((url) => {
      if (/^\s*https?:\/\/[^/]/i.test(url)) return new URL(url).href.replace(/\/*(\/v1)?\/*$/, "/v1/");
      throw new RaaError("invalid", `${JSON.stringify(url)} is no URL; give one such as https://alpha:8443`);
    });
    const options = { keepAlive: true, timeout: IDLE_TIME };
    this.agents = { http: new http.Agent(options), https: new https.Agent({ ...options, ca }) };
  }

  /** An attempt that is slow stays open beside the next, since it may still be the first to be answered. */
  async call(call: Call): Promise<Answer> {
    const open: AbortController[] = [];
    const first = this.preferred;
    const began = performance.now();
    let [attempts, failures, aliveAt] = [0, 0, began];
    let failure: RaaError = new Silence("no node answers");
    let next: number | undefined;
    let tick: number | undefined;
    let onAbort = (): void => undefined;

    const settled = new Promise<Answer>((resolve, reject) => {
      const attempt = (): void => {
        next = undefined;
        const number = attempts++;
        const node = (first + number) % this.urls.length;
        open[number % MOST_OPEN]?.abort();
        const { signal } = (open[number % MOST_OPEN] = new AbortController());
        const settle = (how: () => void): void => {
          this.preferred = node;
          how();
        };
        const fail = (error: RaaError): void => {
          if (signal.aborted) return;
          if (error.code !== "unavailable" && (!call.persists || error.code === "gone")) {
            return settle(() => reject(error));
          }
          failures++;
          // A node's own words say more than another's silence.
          if (failure instanceof Silence || !(error instanceof Silence)) failure = error;
          call.onFailure?.(failure);
          if (performance.now() - aliveAt > GIVE_UP_AFTER) return reject(failure);
          if (number !== attempts - 1 || next !== undefined) return;
          next = setTimeout(attempt, attempts % this.urls.length === 0 ? call.patience / 4 : 0);
        };
        const onAlive = (): void => {
          [failures, aliveAt] = [0, performance.now()];
        };
        const stopWatching = this.watch(this.urls[node], call, signal, onAlive, fail);
        this.post(this.urls[node] + call.path, call.body(), signal)
          .finally(stopWatching)
          .then((answer) => settle(() => resolve(answer)), fail);
      };
      // A bare timeout would suggest that the lock was busy.
      onAbort = () => reject(failures >= this.urls.length ? failure : (call.signal?.reason as Error));
      call.signal?.addEventListener("abort", onAbort);
      // One timer would overflow after 24 days.
      tick = setInterval(() => performance.now() - began > (call.timeout ?? Infinity) && reject(failure), 500);
      if (call.signal?.aborted) onAbort();
      else attempt();
    });
    return settled.finally(() => {
      call.signal?.removeEventListener("abort", onAbort);
      clearTimeout(next);
      clearInterval(tick);
      for (const attempt of open) attempt.abort();
    });
  }

  /** Reports a node that is silent for too long. It returns a function that ends the watch. */
  private watch(
    node: string, call: Call, signal: AbortSignal, onAlive: () => void, onSilent: (failure: RaaError) => void,
  ): () => void {
    let probe: AbortController | undefined;
    const stop = (): void => {
      clearInterval(timer);
      probe?.abort();
    };
    const timer = setInterval(() => {
      if (probe !== undefined || !call.waits || signal.aborted) {
        stop();
        return onSilent(new Silence(`${node} does not answer`));
      }
      probe = new AbortController();
      this.send("HEAD", node, "", probe.signal).then(() => {
        probe = undefined;
        onAlive();
      }, () => undefined);
    }, call.patience);
    return stop;
  }

  private async post(url: string, fields: object, signal: AbortSignal): Promise<Answer> {
    const sent = new Stopwatch();
    const [status, text] = await this.send("POST", url, JSON.stringify(fields), signal).catch((error: Error) => {
      throw new Silence(`${url}: ${error.message || error.name}`);
    });
    let body: Body | undefined;
    try {
      body = JSON.parse(text) as Body;
    } catch {
      // It comes from a proxy.
    }
    if (body && status === 200) return { ...body, sent };
    const passing = status >= 500 || status === 429 || status === 408;
    throw new RaaError(passing ? "unavailable" : body?.code ?? "invalid",
      body?.detail ?? `${url} answered with status ${status}, and not as raa does`);
  }

  private send(method: string, url: string, body: string, signal: AbortSignal): Promise<[number, string]> {
    const secure = url.startsWith("https:");
    const headers = { Authorization: `Bearer ${this.token()}`, "Content-Type": "application/json" };
    const options = { method, headers, agent: this.agents[secure ? "https" : "http"] };
    let hangUp = (): void => undefined;
    return new Promise<[number, string]>((resolve, reject) => {
      const request = (secure ? https : http).request(url, options, (response) => {
        let text = "";
        response.setEncoding("utf8");
        response.on("data", (piece) => (text = (text + piece).slice(0, LONGEST_ANSWER)));
        response.on("end", () => resolve([response.statusCode, text]));
        response.on("error", reject);
      });
      request.on("error", reject);
      request.end(body);
      hangUp = () => request.destroy(new Error("the call has ended"));
      signal.addEventListener("abort", hangUp);
    }).finally(() => signal.removeEventListener("abort", hangUp));
  }
}
