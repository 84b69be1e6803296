// A seed's noise as NumPy's RandomState draws it, so that a seed gives Python's pictures.

/** The Mersenne Twister's 32-bit words (Matsumoto and Nishimura, 1998). */
function* words(seed) {
  const state = new Uint32Array(624);
  state[0] = seed;
  for (let i = 1; i < 624; i++) {
    state[i] = Math.imul(1812433253, state[i - 1] ^ (state[i - 1] >>> 30)) + i;
  }
  for (let i = 0; ; i = (i + 1) % 624) {
    const joined = (state[i] & 0x80000000) | (state[(i + 1) % 624] & 0x7fffffff);
    let word = (state[i] = state[(i + 397) % 624] ^ (joined >>> 1) ^ (joined & 1 ? 0x9908b0df : 0));
    word ^= word >>> 11;
    word ^= (word << 7) & 0x9d2c5680;
    word ^= (word << 15) & 0xefc60000;
    yield (word ^ (word >>> 18)) >>> 0;
  }
}

/** Standard normal numbers without end, by Marsaglia's polar method. */
export function* normals(seed) {
  const source = words(seed);
  const bits = (count) => source.next().value >>> (32 - count);
  const signed = () => (bits(27) * 2 ** 26 + bits(26)) / 2 ** 52 - 1;
  for (;;) {
    const [x, y] = [signed(), signed()];
    const square = x * x + y * y;
    if (square > 0 && square < 1) {
      const scale = Math.sqrt((-2 * Math.log(square)) / square);
      yield* [y * scale, x * scale];
    }
  }
}
