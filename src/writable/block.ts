import type { DataInput } from "./data-input.ts";
import { asLong, type DataOutput } from "./data-output.ts";
import { WritableError } from "./error.ts";
import { compare } from "./scalars.ts";
import type { WritableComparable } from "./writable.ts";

const BLOCK_FILE = /^blk_(-?\d+)$/;
const META_FILE = /^blk_(-?\d+)_(\d+)\.meta$/;

/** An HDFS block: id, length and generation stamp, in 24 bytes. The id alone orders and identifies it. */
export class Block implements WritableComparable<Block> {
  #id: bigint;
  #numBytes: bigint;
  #generationStamp: bigint;

  /** `id` may also be the name or path of the block's file, such as `blk_1073741825`. */
  constructor(id: bigint | string = 0n, numBytes = 0n, generationStamp = 0n) {
    if (typeof id === "string" && !Block.isBlockFilename(id)) {
      throw new RangeError(`"${id}" is not a block's file name: expected blk_ and an id`);
    }
    this.#id = typeof id === "string" ? Block.filename2id(baseName(id)) : asLong(id);
    this.#numBytes = asLong(numBytes);
    this.#generationStamp = asLong(generationStamp);
  }

  static isBlockFilename(path: string): boolean {
    return BLOCK_FILE.test(baseName(path));
  }

  static isMetaFilename(name: string): boolean {
    return META_FILE.test(name);
  }

  /** As in Hadoop, this and the next two give 0 for a name that does not match. */
  static filename2id(name: string): bigint {
    return parseLong(BLOCK_FILE.exec(name)?.[1]);
  }

  /** The id in the name of a block file or of its meta file. */
  static getBlockId(name: string): bigint {
    return parseLong((BLOCK_FILE.exec(name) ?? META_FILE.exec(name))?.[1]);
  }

  static getGenerationStamp(metaName: string): bigint {
    return parseLong(META_FILE.exec(metaName)?.[2]);
  }

  getBlockId(): bigint {
    return this.#id;
  }

  setBlockId(id: bigint): void {
    this.#id = asLong(id);
  }

  getBlockName(): string {
    return `blk_${this.#id}`;
  }

  getNumBytes(): bigint {
    return this.#numBytes;
  }

  setNumBytes(numBytes: bigint): void {
    this.#numBytes = asLong(numBytes);
  }

  getGenerationStamp(): bigint {
    return this.#generationStamp;
  }

  setGenerationStamp(stamp: bigint): void {
    this.#generationStamp = asLong(stamp);
  }

  write(out: DataOutput): void {
    this.writeIdAndLength(out);
    out.writeLong(this.#generationStamp);
  }

  readFields(input: DataInput): void {
    this.readIdAndLength(input);
    this.#generationStamp = input.readLong();
  }

  protected writeIdAndLength(out: DataOutput): void {
    out.writeLong(this.#id);
    out.writeLong(this.#numBytes);
  }

  protected readIdAndLength(input: DataInput): void {
    this.#id = input.readLong();
    const start = input.offset;
    this.#numBytes = input.readLong();
    if (this.#numBytes < 0n) throw new WritableError(`Negative block length ${this.#numBytes}`, start);
  }

  compareTo(other: Block): number {
    return compare(this.#id, other.#id);
  }

  equals(other: unknown): boolean {
    return other instanceof Block && this.#id === other.#id;
  }

  hashCode(): number {
    return Number(BigInt.asIntN(32, this.#id ^ (this.#id >> 32n)));
  }

  mapKey(): string {
    return this.getBlockName();
  }

  toString(): string {
    return `${this.getBlockName()}_${this.#generationStamp}`;
  }
}

/** The layout of 2005: id and length, in 16 bytes. Given no id, it takes a random one. */
export class LegacyBlock extends Block {
  constructor(id: bigint | string = randomId(), numBytes = 0n) {
    super(id, numBytes);
  }

  override write(out: DataOutput): void {
    this.writeIdAndLength(out);
  }

  override readFields(input: DataInput): void {
    this.readIdAndLength(input);
  }

  override toString(): string {
    return this.getBlockName();
  }
}

function randomId(): bigint {
  return crypto.getRandomValues(new BigInt64Array(1))[0] as bigint;
}

function baseName(path: string): string {
  return path.slice(path.lastIndexOf("/") + 1);
}

function parseLong(digits = "0"): bigint {
  return asLong(BigInt(digits));
}
