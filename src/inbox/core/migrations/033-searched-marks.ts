export const searchedMarks = `
-- In the order of seq, like the indexes of the other flags, so that a search can ask for one shard's tasks.
CREATE INDEX labelledBySeq ON taskLabels (labelId, bucket, taskSeq);
CREATE INDEX tasksHighBySeq ON tasks (bucket) WHERE priority > 0;
`;
