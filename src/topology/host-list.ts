const encoder = new TextEncoder();
const decoder = new TextDecoder("utf-8", { ignoreBOM: true });

/** Hosts as they were asked, held as spans of one buffer so that a warm lookup makes no strings. */
export class HostList {
  readonly view: DataView;
  readonly bytes: Uint8Array;
  /** The start and end of each host in `bytes`, one pair after another. */
  readonly spans: readonly number[];
  readonly #names: readonly string[] | undefined;

  constructor(bytes: Uint8Array, spans: readonly number[], names?: readonly string[]) {
    this.view = new DataView(bytes.buffer, bytes.byteOffset, bytes.byteLength);
    this.bytes = bytes;
    this.spans = spans;
    this.#names = names;
  }

  static of(names: readonly string[]): HostList {
    const text = names.join("");
    const bytes = encoder.encode(text);
    // Only in ASCII is a length a byte count.
    const isAscii = bytes.length === text.length;
    const spans = new Array<number>(names.length * 2);
    let offset = 0;
    for (let i = 0; i < names.length; i++) {
      const name = names[i] as string;
      spans[2 * i] = offset;
      offset += isAscii ? name.length : encoder.encode(name).length;
      spans[2 * i + 1] = offset;
    }
    return new HostList(isAscii ? bytes : encoder.encode(names.map(wellFormed).join("")), spans, names);
  }

  get length(): number {
    return this.spans.length / 2;
  }

  at(index: number): string {
    return (
      this.#names?.[index] ??
      decoder.decode(this.bytes.subarray(this.spans[2 * index], this.spans[2 * index + 1]))
    );
  }

  toArray(): string[] {
    return Array.from({ length: this.length }, (_, index) => this.at(index));
  }
}

/** Halves of a surrogate pair in neighbouring names would otherwise join, and shift every later span. */
function wellFormed(name: string): string {
  return name.toWellFormed();
}
