import { Block, type DataInput, DataOutput, readTextArray, Text, writeTextArray } from "../writable/index.ts";
import { parseJson, readWritable, validate } from "./decoding.ts";
import type { Body, Form } from "./forms.ts";
import { PlacementReply, PlacementRequest } from "./placement.ts";
import { Problem } from "./problem.ts";

type PlacementForm = Exclude<Form, "text">;

/** A Block's name, with or without its generation stamp. */
const BLOCK_NAME = /^blk_(-?\d{1,19})(?:_(\d{1,19}))?$/;

// In the Writable form, 0 and empty mean "not given".

export function encodePlacementRequest(request: PlacementRequest, form: PlacementForm): Body {
  if (form === "json") return JSON.stringify(request);
  const out = new DataOutput();
  Text.writeString(out, request.policy ?? "default");
  out.writeInt(request.clusterRacks ?? 0);
  writeArray(out, request.blocks, (block) => {
    blockOf(block).write(out);
    writeTextArray(out, block.hosts);
    out.writeInt(block.replication ?? 0);
    Text.writeString(out, block.erasureCoding ?? "");
    writeArray(out, block.indexes ?? [], (index) => out.writeInt(index));
  });
  return out.toBytes();
}

export function decodePlacementRequest(bytes: Uint8Array, form: PlacementForm): PlacementRequest {
  const readBlockRequest = (input: DataInput): unknown => {
    const block = readBlock(input);
    const [hosts, replication, erasureCoding] = [
      readTextArray(input),
      input.readInt(),
      Text.readString(input),
    ];
    const indexes = readArray(input, () => input.readInt());
    return {
      name: nameOf(block),
      length: block.getNumBytes() === 0n ? undefined : String(block.getNumBytes()),
      hosts,
      replication: replication || undefined,
      erasureCoding: erasureCoding || undefined,
      indexes: indexes.length === 0 ? undefined : indexes,
    };
  };
  const read = (input: DataInput): unknown => ({
    policy: Text.readString(input) || undefined,
    clusterRacks: input.readInt() || undefined,
    blocks: readArray(input, readBlockRequest),
  });
  return validate(PlacementRequest, form === "json" ? parseJson(bytes) : readWritable(bytes, read));
}

export function encodePlacementReply(
  reply: PlacementReply,
  request: PlacementRequest,
  form: PlacementForm,
): Body {
  if (form === "json") return JSON.stringify(reply);
  const out = new DataOutput();
  out.writeBoolean(reply.ok);
  writeArray(out, reply.blocks, (verdict, index) => {
    blockOf({ name: verdict.name, length: request.blocks[index]?.length }).write(out);
    out.writeBoolean(verdict.ok);
    writeTextArray(out, verdict.racks);
    writeArray(out, verdict.copies, (count) => out.writeInt(count));
    out.writeInt(verdict.required);
    writeTextArray(out, verdict.lostWith);
    writeTextArray(out, verdict.unknown);
  });
  writeTextArray(out, reply.stale);
  return out.toBytes();
}

export function decodePlacementReply(bytes: Uint8Array, form: PlacementForm): PlacementReply {
  if (form === "json") return validate(PlacementReply, parseJson(bytes));
  return readWritable(bytes, (input) => ({
    ok: input.readBoolean(),
    blocks: readArray(input, () => ({
      name: nameOf(readBlock(input)),
      ok: input.readBoolean(),
      racks: readTextArray(input),
      copies: readArray(input, () => input.readInt()),
      required: input.readInt(),
      lostWith: readTextArray(input),
      unknown: readTextArray(input),
    })),
    stale: readTextArray(input),
  }));
}

function blockOf({ name, length = 0 }: { name: string; length?: number | string }): Block {
  const [, id, stamp = 0] = BLOCK_NAME.exec(name) ?? [];
  const fields = id === undefined ? [] : [BigInt(id), BigInt(length), BigInt(stamp)];
  if (fields.length === 0 || fields.some((field) => BigInt.asIntN(64, field) !== field)) {
    throw new Problem(
      400,
      `a Block needs a name such as blk_1 and 64-bit numbers: ${JSON.stringify(name.slice(0, 80))}`,
    );
  }
  return new Block(...(fields as [bigint, bigint, bigint]));
}

function nameOf(block: Block): string {
  return block.getGenerationStamp() > 0n ? block.toString() : block.getBlockName();
}

function readBlock(input: DataInput): Block {
  const block = new Block();
  block.readFields(input);
  return block;
}

/** As an ArrayWritable: a count, then the elements. */
function writeArray<T>(out: DataOutput, items: readonly T[], write: (item: T, index: number) => void): void {
  out.writeInt(items.length);
  items.forEach(write);
}

function readArray<T>(input: DataInput, read: (input: DataInput) => T): T[] {
  return Array.from({ length: input.readCount(4) }, () => read(input));
}
