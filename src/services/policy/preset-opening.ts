/** How every preset begins, and its owner's id as YAML. */
export function presetOpening(owner: string): { person: string; opening: string } {
  const person = /^(?!null$)[a-z][\w.-]*$/i.test(owner) ? owner : JSON.stringify(owner);
  const opening = `# yaml-language-server: $schema=./node_modules/grantbook/policy.schema.json
# Edits take effect when you run "grantbook apply". "grantbook plan" shows what would change.
version: 1

people:
  ${person}: { admin: true }
`;
  return { person, opening };
}
