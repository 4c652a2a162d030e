export interface Examples {
  curl: string;
  javascript: string;
  python: string;
}

const shellQuoted = (text: string): string => `'${text.replaceAll("'", String.raw`'\''`)}'`;

/** Programs that send a first task. None needs a package. */
export function examplesFor(address: string, key: string): Examples {
  const authorization = `Bearer ${key}`;
  const request = JSON.stringify({
    jsonrpc: '2.0',
    id: 1,
    method: 'SendMessage',
    params: { message: { role: 'ROLE_USER', parts: [{ text: 'Hello! Are you free on Thursday?' }] } },
  });
  return {
    curl: `curl ${shellQuoted(address)} \\
  -H ${shellQuoted(`Authorization: ${authorization}`)} \\
  -H 'Content-Type: application/json' \\
  -d ${shellQuoted(request)}`,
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
export function invitationFor(address: string, key: string): string {
  const { curl, javascript, python } = examplesFor(address, key);
  return `You can send tasks to my A2A inbox.

Address: ${address}
Key: ${key}

Any A2A client works, with the key as a bearer token. I may answer much later:
collect the reply with GetTask and the task's id, or register a webhook.

# curl
${curl}

# JavaScript
${javascript}

# Python
${python}
`;
}
