export const deletedAgents = `
-- A deleted agent keeps its row in agents, since its mail may stay and its callers must learn how their tasks ended.
CREATE TABLE deletedAgents (
  agentId TEXT PRIMARY KEY REFERENCES agents,
  -- Its open tasks up to this seq are still to be ended. Null once they have been.
  endThrough INTEGER,
  -- Its notes, and its tasks up to this seq, are still to be erased. Null once they have been, or if they are kept.
  eraseThrough INTEGER,
  -- When its address stops answering. Null once it has.
  answersUntil INTEGER
) STRICT, WITHOUT ROWID;
`;
