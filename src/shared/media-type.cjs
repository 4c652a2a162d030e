// CommonJS, so that the table of media types loads at its first use, synchronously, and not at launch.

/** The media type for a file name's extension, or null. @param {string} name */
exports.mediaTypeOf = (name) => require('mime').default.getType(name);
