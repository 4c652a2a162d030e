export const NODE_NEEDED = `Intray needs Node 24 or later (or 22, from 22.19), and this is Node ${process.versions.node}.`;

export function isNodeRecent() {
  const [major = 0, minor = 0] = process.versions.node.split('.').map(Number);
  return major >= 24 || (major === 22 && minor >= 19);
}
