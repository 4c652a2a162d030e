/** Passes a body through, and fails it once it is longer than `maxBytes`. */
export function capBytes(
  maxBytes: number,
  tooLong: () => Error,
): TransformStream<Uint8Array<ArrayBuffer>, Uint8Array<ArrayBuffer>> {
  let bytes = 0;
  return new TransformStream({
    transform(chunk, controller) {
      if ((bytes += chunk.length) > maxBytes) throw tooLong();
      controller.enqueue(chunk);
    },
  });
}
