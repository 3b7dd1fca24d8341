// What the files of kamigym/viewer write, for the check of the scripts in static/. Amounts are in the entry's unit.

/// <reference types="uplot" />

interface View {
  title: string;
  parts: Child[];
  keys?: Record<string, () => unknown>;
}

interface Index {
  boards: Board[];
  entries: Entry[];
  problems: string[];
  /** From one degree of freedom on. */
  tQuantiles: number[];
}

interface Board {
  id: string;
  title: string;
  note: string;
  suite?: string;
  scoreName?: string;
}

interface Entry {
  id: string;
  name: string;
  player: string;
  /** Empty for a bundled baseline. */
  source: string;
  board: string;
  /** Equal where a seed means the same life. */
  world: string;
  unit: string;
  lives: number;
  deaths: number;
  score: number | null;
  scoreInterval: [number, number] | null;
  profit: number | null;
  profitSpread: number | null;
  usd: number | null;
  metering: string | null;
  learns: boolean | null;
  verified: boolean | null;
  isFinished: boolean;
  isRanked: boolean;
  isBaseline?: boolean;
}

interface Curve {
  day: number[];
  amount: number[];
}

interface EntryFile {
  lives: LifeRow[];
  curve: Curve | null;
  notes: string[];
}

interface LifeRow {
  /** Empty if it has no pages. */
  name: string;
  seed: string;
  ending: string;
  days: number;
  profit: number;
  sessions?: number;
  errors?: number;
  /** Its earnings and each cost. */
  terms?: Record<string, number>;
}

interface Life {
  id: string;
  entry: Entry;
  row: LifeRow;
  why: string;
  /** `day`, `balance`, `marked`, `earnings`, and each cost. */
  curves: Record<string, number[]>;
  informed?: Curve | null;
  sessions: Record<"day" | "errors" | "transactions" | "changes" | "sleepSeconds", number[]>;
  partStarts: number[];
  marks: Mark[];
  moves: [session: number, room: number][];
  atlas: Atlas | null;
  hides?: boolean;
}

interface Mark {
  day: number;
  kind: string;
  text: string;
}

interface Atlas {
  rooms: Room[];
  items: Record<number, string>;
  states: Record<number, string>;
}

interface Room {
  index: number;
  name: string;
  place: [x: number, y: number, floor: number];
  doors: number[];
  hasShop: boolean;
}

interface Moment {
  room: number;
  party: [index: number, level: number, state: number, health: number, most: number, bounty: number, node: number][];
  kamis: number;
  items: [item: number, amount: number][];
  richNode?: number;
}

interface Part {
  prompts: string[];
  sessions: Session[];
}

interface Cost {
  usd: number;
  input_tokens: number;
  output_tokens: number;
  cache_read_tokens: number;
}

interface Session extends Partial<Cost> {
  steps: Step[];
  moment?: Moment;
  workspace?: FileChange[];
  ending?: string;
  sleepSeconds?: number;
}

interface Call {
  tool: string;
  arguments: string;
  result?: string;
  isError?: boolean;
}

interface Step extends Partial<Call> {
  kind: "message" | "reply" | "call" | "note";
  role?: string;
  text?: string;
  /** In place of `text`, its position among the part's `prompts`. */
  prompt?: number;
  thoughts?: string;
  stop?: string;
  calls?: Call[];
  cost?: Cost;
  status?: string;
  error?: string;
  hash?: string;
}

interface FileChange {
  path: string;
  change: "added" | "changed" | "deleted" | "same";
  characters: number;
  lines: string[];
}
