// Blocks of 16-bit samples, held in memory.

export class Recording {
  #blocks = [];
  #dropped = 0; // samples before the first block
  #length = 0; // samples ever pushed

  /** Only the last `keptSeconds` stay. Times still count from the first sample ever pushed. */
  constructor(rate, keptSeconds = Infinity) {
    Object.assign(this, { rate, keptSeconds });
  }

  get seconds() {
    return this.#length / this.rate;
  }

  push(block) {
    this.#blocks.push(block);
    this.#length += block.length;
    while (this.#length - this.#dropped > this.keptSeconds * this.rate) {
      this.#dropped += this.#blocks.shift().length;
    }
  }

  /** A WAV file of that stretch, or null if its start is no longer held. */
  wav(start = 0, end = this.seconds) {
    const [first, last] = [start, end].map((time) => Math.round(time * this.rate) - this.#dropped);
    if (first < 0) return null;
    let offset = 0;
    const parts = this.#blocks.map((block) => {
      const part = block.subarray(Math.max(0, first - offset), Math.max(0, last - offset));
      offset += block.length;
      return part;
    });
    const samples = new Blob(parts);
    const u16 = (...values) => new Uint16Array(values);
    const u32 = (...values) => new Uint32Array(values);
    const format = [u32(16), u16(1, 1), u32(this.rate, 2 * this.rate), u16(2, 16)];
    const header = ["RIFF", u32(36 + samples.size), "WAVEfmt ", ...format];
    return new Blob([...header, "data", u32(samples.size), samples]);
  }
}
