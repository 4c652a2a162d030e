// CommonJS, so that the Public Suffix List loads at its first use, synchronously, and not at launch.

/** The domain that someone registered, such as `example.co.uk` or `ana.github.io`. @param {string} host */
exports.registeredDomain = (host) =>
  require('tldts').getDomain(host, { allowPrivateDomains: true, validateHostname: false }) ?? host;
