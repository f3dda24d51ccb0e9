// sql.js reads a database from one buffer and knows nothing of a write-ahead log, in which the newest rows may still be.
// The layout is that of section 4.1 of SQLite's file format.

const HEADER_BYTES = 32;
const FRAME_HEADER_BYTES = 24;

/** The database as SQLite would see it: with every transaction that the log has committed. */
export function withWalApplied(database: Buffer, wal: Buffer | undefined): Buffer {
  let result = Buffer.from(database);
  if (wal && wal.length >= HEADER_BYTES) {
    const magic = wal.readUInt32BE(0);
    if (magic >>> 1 !== 0x377f0682 >>> 1) throw new Error('its write-ahead log is damaged');
    const pageBytes = wal.readUInt32BE(8);
    const word = (at: number) => (magic & 1 ? wal.readUInt32BE(at) : wal.readUInt32LE(at));
    let first = 0;
    let second = 0;
    const addToSum = (from: number, length: number) => {
      for (let at = from; at < from + length; at += 8) {
        first = (first + word(at) + second) >>> 0;
        second = (second + word(at + 4) + first) >>> 0;
      }
    };
    const sumIsAt = (at: number) => first === wal.readUInt32BE(at) && second === wal.readUInt32BE(at + 4);

    addToSum(0, 24);
    if (!sumIsAt(24)) throw new Error('its write-ahead log is damaged');
    const uncommitted: number[] = [];
    const frameBytes = FRAME_HEADER_BYTES + pageBytes;
    for (let at = HEADER_BYTES; at + frameBytes <= wal.length; at += frameBytes) {
      addToSum(at, 8);
      addToSum(at + FRAME_HEADER_BYTES, pageBytes);
      // The log is reused from its start, so what follows the last valid frame is left over from before.
      if (!sumIsAt(at + 16) || wal.compare(wal, 16, 24, at + 8, at + 16) !== 0) break;
      uncommitted.push(at);
      const pages = wal.readUInt32BE(at + 4);
      if (pages === 0) continue;
      if (result.length !== pages * pageBytes) result = Buffer.concat([result], pages * pageBytes);
      for (const frame of uncommitted.splice(0)) {
        const page = wal.readUInt32BE(frame);
        const from = frame + FRAME_HEADER_BYTES;
        if (page <= pages) wal.copy(result, (page - 1) * pageBytes, from, from + pageBytes);
      }
    }
  }
  // These two bytes say that the file uses a log.
  if (result.length >= 20) result.fill(1, 18, 20);
  return result;
}
