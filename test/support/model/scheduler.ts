/** Runs the model's processes one step at a time, in an order that a number decides. */
import { installPass, probePass, runnerPass } from './cluster.js';
import { dispositionPass } from './disposition.js';
import { planePass, releasePass } from './plane.js';
import { servicePass } from './service.js';
import {
  blankMemory,
  FAILED,
  NAMES,
  SECOND,
  SUPERSEDED,
  type Pass,
  type Role,
  type Step,
  type World,
} from './world.js';

interface Process {
  role: Role;
  start: () => Pass;
  pass?: Pass;
  next?: Step;
  woken: boolean;
  until: number;
  retries: number;
}

export class Scheduler {
  readonly #processes = new Map<string, Process>();
  /** A process stands still before any of these steps, while all that it has seen grows old. */
  readonly #stalls = new Set<Step | undefined>();
  /** Passes that a wipe cut off. The request that each had under way may still land. */
  #orphans: Pass[] = [];
  #random = 1;

  constructor(
    private readonly w: World,
    private readonly afterStep: () => void,
  ) {
    const singles = { plane: planePass, probe: probePass, install: installPass, release: releasePass };
    for (const [role, pass] of Object.entries({ ...singles, runner: runnerPass })) {
      this.#add(role, role as Role, () => pass(w));
    }
    for (const name of NAMES) this.#add(name, 'service', () => servicePass(w, name));
    w.wake = (...roles) => {
      for (const uid of w.dispositions.keys()) {
        if (!this.#processes.has(uid)) this.#add(uid, 'disposition', () => dispositionPass(w, uid));
      }
      for (const it of this.#processes.values()) it.woken ||= roles.includes(it.role);
    };
  }

  get nextTimer(): number {
    return Math.min(...[...this.#processes.values()].map(({ until }) => until));
  }

  wakeAll(): void {
    for (const it of this.#processes.values()) Object.assign(it, { woken: true, retries: 0 });
  }

  stall(step: Step): void {
    this.#stalls.add(step);
  }

  resume(step?: Step): void {
    if (step) this.#stalls.delete(step);
    else this.#stalls.clear();
    for (const orphan of this.#orphans.splice(0)) {
      advance(orphan);
      this.afterStep();
    }
  }

  /** Every workflow starts again from a look. With `wipe`, it remembers nothing either. */
  restart(wipe: boolean): void {
    if (wipe) this.w.memory = blankMemory();
    for (const it of this.#processes.values()) {
      if (wipe && it.pass && it.role !== 'runner') this.#orphans.push(it.pass);
      it.pass = undefined;
    }
  }

  /** Gives whether all had come to rest within the limit. */
  run(limit: number, order?: number): boolean {
    if (order) this.#random = order;
    for (let steps = 0; steps < limit; steps++) {
      const ready: Process[] = [];
      for (const it of this.#processes.values()) if (this.#isReady(it)) ready.push(it);
      this.#random = (this.#random * 48_271) % (2 ** 31 - 1);
      const next = ready[this.#random % ready.length];
      if (!next) return true;
      this.#step(next);
      this.afterStep();
    }
    return false;
  }

  #add(key: string, role: Role, start: () => Pass): void {
    this.#processes.set(key, { role, start, woken: true, until: Infinity, retries: 0 });
  }

  #isReady({ pass, next, woken, until }: Process): boolean {
    return pass ? !this.#stalls.has(next) : woken || until <= this.w.now;
  }

  #step(it: Process): void {
    if (!it.pass) it.woken = false;
    it.pass ??= it.start();
    const { done, value } = advance(it.pass);
    if (!done) return void (it.next = value);
    it.pass = undefined;
    it.retries = value === 'Retry' ? it.retries + 1 : 0;
    it.until = value === 'Retry' ? this.w.now + SECOND * 4 ** (it.retries - 1) : (value ?? Infinity);
  }
}

function advance(pass: Pass): ReturnType<Pass['next']> {
  try {
    return pass.next();
  } catch (error) {
    if (error !== FAILED && error !== SUPERSEDED) throw error;
    return { done: true, value: error === FAILED ? 'Retry' : 0 };
  }
}
