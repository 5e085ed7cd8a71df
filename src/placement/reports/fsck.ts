import { quote } from "../../topology/map-error.ts";
import type { ReportedBlock } from "../audit.ts";
import { ERASURE_CODING, erasureCoded, replicated } from "../policies.ts";

/** The report cannot be trusted to show every block and where it is. */
export class ReportError extends Error {}

const HOW = "make it with: hdfs fsck / -files -blocks -locations";
const MAX_LINE_LENGTH = 1024 * 1024;
const FILE =
  /^(\/.*) \d+ bytes, (?:replicated: replication=(\d+), |erasure-coded: policy=(\S+), )?(\d+) block\(s\)(?::|, OPENFORWRITE:)/s;
const BLOCK =
  /^\d+\. (?:\S+:)?(blk_-?\d+(?:_\d+)?)\S* .*?len=(\d+)(?: MISSING!)?(?: \w*repl=(\d+))? *(?:\[(.*)\])?$/;
/** With -locations, and with -racks. Either may start with an internal block's id and end with a state. */
const REPLICA =
  /^(?:blk_(-?\d+):)?(?:DatanodeInfoWithStorage\[([^,]+):\d+,.*\]|(?:\S*\/)?([^\s/]+):\d+)(?:\(ud=[^)]*\))?(?:\(([A-Z_ ]+)\))?$/;
const GONE_STATES = new Set(["DECOMMISSIONED", "CORRUPT", "EXCESS"]);
/** The low bits of an internal block's id are its place in the group. */
const INDEX_BITS = 15n;

interface File {
  readonly path: string;
  readonly erasureCoding: string | undefined;
  replication: number | undefined;
}

/** Reads the output of `hdfs fsck -files -blocks -locations`, from Hadoop 2 or 3, a piece at a time. */
export class FsckReader {
  #unfinished = "";
  #lineNumber = 0;
  #file: File | undefined;
  #blocksLeftInFile = 0;
  #blocksRead = 0;
  #blocksCounted: number | undefined;
  #racks: number | undefined;
  #hasEnded = false;

  /** The blocks that this much more of the text completes. */
  read(text: string): ReportedBlock[] {
    const lines = (this.#unfinished + text).split("\n");
    this.#unfinished = lines.pop() as string;
    if (this.#unfinished.length > MAX_LINE_LENGTH)
      throw new ReportError(`this is not an fsck report; ${HOW}`);
    const blocks: ReportedBlock[] = [];
    for (const line of lines) {
      this.#lineNumber++;
      const block = this.#readLine(line.trim());
      if (block) blocks.push(block);
    }
    return blocks;
  }

  /** Gives the NameNode's count of racks, or throws unless the report was whole. */
  finish(): { racks: number } {
    const isStarted = this.#file !== undefined || this.#blocksCounted !== undefined;
    this.#readSummary(this.#unfinished.trim());
    if (!this.#hasEnded || this.#racks === undefined || this.#blocksCounted === undefined) {
      throw new ReportError(
        isStarted
          ? "the report is cut off: it lacks fsck's closing lines"
          : `this is not a report as fsck writes it, in UTF-8 and with nothing before its lines; ${HOW}`,
      );
    }
    if (this.#blocksRead !== this.#blocksCounted) {
      throw new ReportError(
        `the report counts ${this.#blocksCounted} blocks but lists ${this.#blocksRead}; ${HOW}`,
      );
    }
    return { racks: this.#racks };
  }

  #readLine(line: string): ReportedBlock | undefined {
    if (line === "") return undefined;
    if (/^\d+\. /.test(line)) return this.#readBlock(line);
    const file = FILE.exec(line);
    if (file) {
      if (this.#hasEnded) throw this.#error("a second report begins here; audit one at a time");
      const [, path = "", replication, erasureCoding, blocks] = file;
      this.#blocksLeftInFile = Number(blocks);
      if (erasureCoding && !ERASURE_CODING.test(erasureCoding))
        throw this.#error(`unknown policy ${quote(erasureCoding)}`);
      this.#file = {
        path,
        erasureCoding,
        replication: replication === undefined ? undefined : Number(replication),
      };
    }
    // Hadoop 2 gives a file's replication only where a block falls short of it.
    if (this.#file && this.#file.replication === undefined) {
      const target = /\. Target Replicas is (\d+) but found/.exec(line)?.[1];
      if (target) this.#file.replication = Number(target);
    }
    if (!file) this.#readSummary(line);
    return undefined;
  }

  #readBlock(line: string): ReportedBlock {
    const [, name, length = "", live, list] = BLOCK.exec(line) ?? [];
    const file = this.#file;
    if (name === undefined || !file)
      throw this.#error("this block's line is cut off, or is not as fsck writes it");
    // It would otherwise be judged by another file's replication.
    if (this.#blocksLeftInFile-- === 0)
      throw this.#error("the line that names this block's file is missing or damaged");
    if (list === undefined && !line.includes(" MISSING!"))
      throw this.#error(`the block has no locations; ${HOW}`);

    const replicas: { host: string; id: number }[] = [];
    let hasStates = false;
    for (const entry of list ? list.split(", ") : []) {
      const [, internalId, address, rackedAddress, state] = REPLICA.exec(entry) ?? [];
      const host = address ?? rackedAddress;
      if (host === undefined) throw this.#error(`cannot read the location ${quote(entry)}`);
      hasStates ||= state !== undefined;
      const id = internalId === undefined ? replicas.length : Number(BigInt(internalId) & INDEX_BITS);
      if (state === undefined || !GONE_STATES.has(state)) replicas.push({ host, id });
    }
    this.#blocksRead++;
    return {
      file,
      name,
      bytes: Number(length),
      layout: file.erasureCoding
        ? erasureCoded(file.erasureCoding, BigInt(length))
        : replicated(file.replication ?? Number(live ?? 1)),
      replicas,
      live: hasStates || live === undefined ? replicas.length : Number(live),
    };
  }

  #readSummary(line: string): void {
    const blocks = /^Total block(?:s| groups) \(validated\):\s*(\d+)/.exec(line)?.[1];
    const racks = /^Number of racks:\s*(\d+)/.exec(line)?.[1];
    if (blocks) this.#blocksCounted = (this.#blocksCounted ?? 0) + Number(blocks);
    if (racks) this.#racks = Number(racks);
    if (/^The filesystem under path '.*' is (?:HEALTHY|CORRUPT)$/.test(line)) this.#hasEnded = true;
    if (/^Fsck on path '.*' FAILED$|^Path '.*' does not exist$/.test(line))
      throw this.#error(`fsck failed: ${quote(line)}`);
  }

  #error(problem: string): ReportError {
    return new ReportError(`line ${this.#lineNumber}: ${problem}`);
  }
}
