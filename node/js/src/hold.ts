import { hasCode, RaaError } from "./error.js";
import { Answer, Nodes, USUAL_PATIENCE } from "./nodes.js";

const RELEASE_TIME = 5_000;

/** A lock that this program has. Its functions work when they are taken from it, too. */
export class Hold {
  /** The fencing token, in digits. Every later holder of the lock gets a greater one; compare them with BigInt. */
  readonly token: string;
  /** The number of a semaphore's slot. */
  readonly slot: number | undefined;
  /**
   * It aborts when the hold is released or lost. If renewals fail, that is a sixth of the hold's time before its
   * deadline, which leaves the program time to stop.
   */
  readonly signal: AbortSignal;

  private readonly ending = new AbortController();
  private timer: number | undefined;
  private renewing = false;
  private over = false;
  private trouble: RaaError | undefined; // of the renewals since the latest that was granted
  private lost: RaaError | undefined;
  private released: Promise<void> | undefined;

  /** @internal */
  constructor(private readonly nodes: Nodes, private readonly lock: string, private granted: Answer) {
    this.token = granted.token;
    this.slot = granted.slot;
    this.signal = this.ending.signal;
  }

  /**
   * The milliseconds for which nobody else gets the lock, unless it is broken by force. Renewals add to them. There
   * are none once the hold has been released, or a node has said that it is gone.
   */
  readonly timeLeft = (): number => (this.over ? 0 : Math.max(this.until(1), 0));

  /** Throws if the hold has ended. It reads the clock, so call it after work that has kept timers from running. */
  readonly check = (): void => {
    this.lookAtClock();
    if (this.signal.aborted) throw this.signal.reason;
  };

  /**
   * Ends the hold. It fails with "lost" if the hold was lost first, and with "unavailable" if no node could be
   * told within 5 s, in which case the lock is free after its TTL. A second call does nothing more.
   */
  readonly release = (): Promise<void> => (this.released ??= this.releaseOnce());

  /** @internal */
  async keep(signal: AbortSignal | undefined): Promise<void> {
    try {
      // Its time counts from when we asked, so a wait in the queue may have used it up.
      if (this.until(1 / 6) < 0) await this.renew(signal);
      this.check();
    } catch (error) {
      await this.release().catch(() => undefined);
      throw error;
    }
    this.tick();
  }

  /** The time until this part of the hold's validity has passed. */
  private until(part: number): number {
    return part * this.granted.valid_for_ms - this.granted.sent.passed();
  }

  private lookAtClock(): void {
    if (this.until(5 / 6) > 0) return;
    const why = this.trouble?.message ?? "the nodes or this program were too slow for the TTL";
    this.lose(`it was not renewed in time (${why})`);
  }

  private tick(): void {
    clearTimeout(this.timer);
    this.lookAtClock();
    if (this.signal.aborted) return;
    if (!this.renewing && this.until(1 / 3) <= 0) {
      this.renewing = true;
      void this.renew(this.signal).catch(() => undefined).then(() => {
        this.renewing = false;
        this.tick();
      });
    }
    this.timer = setTimeout(() => this.tick(), Math.min(this.until(this.renewing ? 5 / 6 : 1 / 3), 1_000));
  }

  private async renew(signal: AbortSignal | undefined): Promise<void> {
    try {
      this.granted = await this.nodes.call({
        path: "renew",
        body: () => ({ lock: this.lock, token: this.token }),
        patience: Math.min(this.granted.valid_for_ms / 8, USUAL_PATIENCE),
        signal,
        persists: true,
        onFailure: (failure) => (this.trouble = failure),
      });
      this.trouble = undefined;
    } catch (error) {
      if (!hasCode(error, "gone")) throw error;
      this.over = true;
      this.lose(error.message);
    }
  }

  private async releaseOnce(): Promise<void> {
    this.lookAtClock();
    this.over = true;
    this.end(new RaaError("released", `the lock ${JSON.stringify(this.lock)} has been released`));
    let retried = false;
    try {
      await this.nodes.call({
        path: "release",
        body: () => ({ lock: this.lock, token: this.token }),
        patience: USUAL_PATIENCE / 2,
        timeout: RELEASE_TIME,
        onFailure: () => (retried = true),
      });
    } catch (error) {
      if (!hasCode(error, "gone")) throw this.lost ?? error;
      // If an earlier attempt went unanswered, then that may be what has ended the hold.
      if (!retried) this.lost ??= this.loss(error.message);
    }
    if (this.lost) throw this.lost;
  }

  private loss(why: string): RaaError {
    return new RaaError("lost", `the lock ${JSON.stringify(this.lock)} is lost: ${why}`);
  }

  private lose(why: string): void {
    if (!this.signal.aborted) this.end((this.lost = this.loss(why)));
  }

  private end(reason: RaaError): void {
    clearTimeout(this.timer);
    this.ending.abort(reason);
  }
}
