/** Changes the statement in an answer of `/drafts`, and leaves other answers alone. */
export const inDraft = (change) => (answer, path) => {
  if (!path.endsWith("/drafts")) return answer;
  const drafted = JSON.parse(answer);
  const statement = JSON.parse(drafted.statement);
  change(statement, drafted);
  return JSON.stringify({ ...drafted, statement: JSON.stringify(statement) });
};
