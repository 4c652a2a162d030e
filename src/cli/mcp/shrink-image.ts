// Makes a smaller JPEG of a photo or screenshot that is too large for a tool's result.
import jpeg from 'jpeg-js';
import { PNG } from 'pngjs';

/** Models scale down anything larger themselves. */
const LONGEST_SIDE = 2000;
const MOST_MEGAPIXELS = 50;
const QUALITY = 80;

interface Picture {
  width: number;
  height: number;
  /** RGBA. */
  data: Uint8Array;
  /** It says which way up a photo is. */
  exifBuffer?: Uint8Array;
}

function decode(bytes: Buffer): Picture {
  if (bytes.toString('latin1', 1, 4) !== 'PNG')
    return jpeg.decode(bytes, {
      useTArray: true,
      maxResolutionInMP: MOST_MEGAPIXELS,
      maxMemoryUsageInMB: 1024,
    });
  // The library sets no limit on pixels, nor on what an interlaced file inflates to, and it obeys a second header.
  for (let at = bytes.indexOf('IHDR'); at >= 0; at = bytes.indexOf('IHDR', at + 1)) {
    // Compressed data can spell the name by chance, but not after a short chunk's length.
    if (bytes.readUInt16BE(at - 4) > 0x1ff) continue;
    const [pixels, isInterlaced] = [
      bytes.readUInt32BE(at + 4) * bytes.readUInt32BE(at + 8),
      bytes[at + 16] !== 0,
    ];
    if (pixels > MOST_MEGAPIXELS * 1e6 || isInterlaced)
      throw new Error(`It is interlaced, or has over ${MOST_MEGAPIXELS} megapixels.`);
  }
  return PNG.sync.read(bytes);
}

/** Each new pixel is the mean of those that it covers, on white. */
function scaled(
  { width: fromWidth, height: fromHeight, data: from, exifBuffer }: Picture,
  scale: number,
): Picture {
  const [width, height] = [Math.ceil(fromWidth * scale), Math.ceil(fromHeight * scale)];
  const data = new Uint8Array(4 * width * height);
  const edge = (at: number, size: number, fromSize: number): number => Math.floor((at * fromSize) / size);
  for (let y = 0; y < height; y++) {
    const [top, bottom] = [edge(y, height, fromHeight), edge(y + 1, height, fromHeight)];
    for (let x = 0; x < width; x++) {
      const [left, right] = [edge(x, width, fromWidth), edge(x + 1, width, fromWidth)];
      for (let channel = 0; channel < 3; channel++) {
        let ink = 0;
        for (let row = top; row < bottom; row++)
          for (let at = 4 * (row * fromWidth + left); at < 4 * (row * fromWidth + right); at += 4)
            ink += (255 - from[at + channel]!) * from[at + 3]!;
        data[4 * (y * width + x) + channel] = 255 - ink / (255 * (bottom - top) * (right - left));
      }
    }
  }
  return { width, height, data, exifBuffer };
}

/** Throws for what is not a JPEG or PNG that it can read. */
export function shrinkImage(bytes: Buffer, mostBytes: number): Buffer {
  const picture = decode(bytes);
  for (let scale = Math.min(1, LONGEST_SIDE / Math.max(picture.width, picture.height)); ; scale *= 0.7) {
    const { data } = jpeg.encode(scaled(picture, scale), QUALITY);
    if (data.length <= mostBytes) return data;
  }
}
