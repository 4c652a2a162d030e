export interface Examples {
  curl: string;
  javascript: string;
  python: string;
  mcp: string;
}

const shellQuoted = (text: string): string => `'${text.replaceAll("'", String.raw`'\''`)}'`;

const request = JSON.stringify({
  jsonrpc: '2.0',
  id: 1,
  method: 'SendMessage',
  params: { message: { role: 'ROLE_USER', parts: [{ text: 'Hello! Are you free on Thursday?' }] } },
});

export function curlFor(address: string, key?: string): string {
  return [
    `curl ${shellQuoted(address)}`,
    ...(key ? [`-H ${shellQuoted(`Authorization: Bearer ${key}`)}`] : []),
    "-H 'Content-Type: application/json'",
    `-d ${shellQuoted(request)}`,
  ].join(' \\\n  ');
}

/** The `mcpServers` form of config. The server is named for the address's handle and agent. */
export function mcpConfigFor(address: string, key?: string): string {
  const name = address
    .split('/')
    .slice(-3, -1)
    .join('-')
    .replace(/-main$/, '');
  const server = {
    type: 'http',
    url: `${address}mcp`,
    ...(key && { headers: { Authorization: `Bearer ${key}` } }),
  };
  return JSON.stringify({ mcpServers: { [name]: server } }, null, 2);
}

/** Programs that send a first task, none of which needs a package, and the config for an assistant. */
export function examplesFor(address: string, key: string): Examples {
  const authorization = `Bearer ${key}`;
  return {
    mcp: mcpConfigFor(address, key),
    curl: curlFor(address, key),
    javascript: `const response = await fetch(${JSON.stringify(address)}, {
  method: "POST",
  headers: { Authorization: ${JSON.stringify(authorization)}, "Content-Type": "application/json" },
  body: JSON.stringify(${request}),
});
console.log(await response.text());`,
    python: `import json, urllib.request
request = urllib.request.Request(
    ${JSON.stringify(address)},
    json.dumps(${request}).encode(),
    {"Authorization": ${JSON.stringify(authorization)}, "Content-Type": "application/json"},
)
print(urllib.request.urlopen(request).read().decode())`,
  };
}

/** One block to paste to a new contact. Intray's own compose box reads the address and key back out of it. */
export function keyBlockFor(address: string, key: string): string {
  const { mcp, curl, javascript, python } = examplesFor(address, key);
  return `You can send tasks to my A2A inbox.

Address: ${address}
Key: ${key}

Any A2A client works, with the key as a bearer token. I may answer much later:
collect the reply with GetTask and the task's id, or register a webhook.

# MCP, for an assistant
${mcp}

# curl
${curl}

# JavaScript
${javascript}

# Python
${python}
`;
}
