// The core of every `protect`: sorts a framework's tools into reads and writes, and declares the writes.

import type { AnyToolOptions } from "../declaration.js";
import { describeError } from "../errors.js";
import { toJson } from "../json.js";
import { Ledger, internalsOf, ledgerWithout } from "../ledger.js";
import { Verdict } from "../op.js";
import { type LocalTool, onlyWatched } from "../worker/local-tool.js";
import { suspension } from "../worker/reports.js";
import { Guard, type Shared } from "./guard.js";
import { outlineOf } from "./outline.js";
import { Recent } from "./recent.js";
import { type ProtectOptions, type Rule, checkNames, checkOptions } from "./rules.js";

export interface ToolFacts {
  /** As the model and `rules` know it. */
  name: string;
  /** A JSON Schema, or a schema of Zod 4. It is used for defaults and formats, and never to refuse a call. */
  parameters?: unknown;
  /** The framework's own hint. A rule overrides it. */
  readOnly?: boolean;
}

export interface Adapter<Tool, From = unknown> {
  /** Undefined for what is not a function tool. `key` is the tool's place in its collection. */
  describe(tool: Tool, key: string): ToolFacts | undefined;
  /** Gives a copy of the tool, whose function goes through `guard`. */
  wrap(tool: Tool, guard: Guard<From>): Tool;
  /** The collection is not all the tools that `rules` may name. */
  isPartial?: boolean;
}

interface Registry extends Shared {
  tools: Map<string, { tool: LocalTool; terms: string }>;
  /** The copies that `protect` has made, and the tools that a rule has marked as reads. */
  settled: WeakSet<object>;
  announced: Set<string>;
}

const registries = new WeakMap<Ledger, Registry>();
let sharedLedger: Ledger | undefined;
let absentLedger: Ledger | undefined;

/** The ledger that `protect` uses if it is given none. */
export function defaultLedger(): Ledger {
  return (sharedLedger ??= new Ledger());
}

/** Wrong settings stop only tools that are to be protected. */
function ledgerToWatchWith(): Ledger {
  try {
    return defaultLedger();
  } catch (error) {
    return (absentLedger ??= ledgerWithout(describeError(error)));
  }
}

function registryOf(ledger: Ledger): Registry {
  const known = registries.get(ledger);
  if (known) return known;
  const internals = internalsOf(ledger);
  const logged = new Recent<true>(1000);
  const logOnce = (line: string, key = line): void => {
    if (!logged.has(key)) internals.log(line);
    logged.set(key, true);
  };
  const registry: Registry = { ...internals, logOnce, tools: new Map(), settled: new WeakSet(), announced: new Set() };
  registries.set(ledger, registry);
  return registry;
}

/** Tools are often made anew for each request. The ledger has one of each name, and each call brings its function. */
function declare(registry: Registry, facts: ToolFacts, rule: Rule): LocalTool {
  const name = rule.name ?? facts.name;
  const keys = Object.entries(rule).filter(([key]) => !["name", "failsOn", "failsIf", "readOnly"].includes(key));
  const termOf = (value: unknown): unknown => (typeof value === "function" ? String(value) : value);
  const terms = toJson(keys.map(([key, value]) => [key, termOf(value)]).sort());
  const known = registry.tools.get(name);
  if (known?.terms === terms) return known.tool;
  if (known) {
    throw new TypeError(
      `${name} is already protected, with other rules. Give both the same rules or, if they are different tools, ` +
        "give one a `name` of its own in its rule.",
    );
  }
  const tool = registry.add({
    ...Object.fromEntries(keys),
    name,
    parameters: outlineOf(facts.parameters),
    needsCaller: true,
    validate: false,
    // Reached only if a configuration declares the tool without `needs_caller`, or through `ledger.call`.
    send: () => new Verdict(suspension),
  } as AnyToolOptions);
  registry.tools.set(name, { tool, terms });
  return tool;
}

function announce(registry: Registry, writes: Map<string, LocalTool>): void {
  const watched = [...writes].filter(([, tool]) => tool.isWatched && !tool.isLoggedAsWatched);
  for (const [, tool] of watched) tool.isLoggedAsWatched = true;
  if (watched.length > 0) registry.log(onlyWatched(watched.map(([name]) => name)));
  const news = [...writes].flatMap(([name, tool]) => (tool.isWatched || registry.announced.has(name) ? [] : name));
  if (news.length === 0) return;
  for (const name of news) registry.announced.add(name);
  registry.log(
    `Taken for writes, so that an equal call is not run again: ${news.join(", ")}. ` +
      "Mark any that only reads, with `rules: {NAME: {readOnly: true}}`.",
  );
}

/** Gives a list for a list and a record for a record, with a protected copy in place of each tool that writes. */
export function protectTools<Tools extends object, Tool, From>(
  tools: Tools,
  options: ProtectOptions<From>,
  adapter: Adapter<Tool, From>,
): Tools {
  checkOptions(options);
  const prototype: unknown = Object(tools) === tools ? Object.getPrototypeOf(tools) : false;
  const isPlain = prototype === Object.prototype || prototype === null;
  // A lone tool may be a plain object too, but it has a name or a description.
  const isRecord = isPlain && !Object.values(tools).some((member) => typeof member === "string");
  if (!Array.isArray(tools) && !isRecord) throw new TypeError("`protect` takes a list or a record of tools.");
  const rules = new Map(Object.entries(options.rules ?? {}));
  const found = Object.entries(tools as Record<string, Tool & object>).map(([key, tool]) => {
    return { key, tool, facts: Object(tool) === tool ? adapter.describe(tool, key) : undefined };
  });
  const names = found.flatMap(({ facts }) => facts?.name ?? []);
  if (!adapter.isPartial) {
    checkNames(options.rules ?? {}, names, (name) => `There is a rule for "${name}", but no such function tool.`);
  }

  const ruleFor = (name: string): Rule => {
    const { watch = options.watch, ...rule } = rules.get(name) ?? {};
    return watch === undefined ? rule : { ...rule, watch };
  };
  const needsNoLedger = ({ name, readOnly }: ToolFacts) => ruleFor(name).watch || (ruleFor(name).readOnly ?? readOnly);
  const onlyWatches = found.every(({ facts }) => !facts || needsNoLedger(facts));
  const registry = registryOf(options.ledger ?? (onlyWatches ? ledgerToWatchWith() : defaultLedger()));
  const writes = new Map<string, LocalTool>();
  const entries = found.map(({ key, tool, facts }): [string, Tool] => {
    if (!facts || (registry.settled.has(tool) && !rules.has(facts.name))) return [key, tool];
    const rule = ruleFor(facts.name);
    if (rule.readOnly) registry.settled.add(tool);
    if (rule.readOnly ?? facts.readOnly) return [key, tool];
    const declared = declare(registry, facts, rule);
    (declared.frameworkNames ??= new Set()).add(facts.name);
    const copy = adapter.wrap(tool, new Guard(facts.name, declared, rule, options, registry));
    registry.settled.add(copy as object);
    writes.set(facts.name, declared);
    return [key, copy];
  });
  announce(registry, writes);
  return (Array.isArray(tools) ? entries.map(([, tool]) => tool) : Object.fromEntries(entries)) as Tools;
}
