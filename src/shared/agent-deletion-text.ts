// What the window and the command both say before an agent is deleted.

/** For this long, a deleted agent's callers can still read how their tasks ended. */
export const DELETED_AGENT_DAYS = 7;

export interface AgentContents {
  tasks: number;
  /** Those that wait for an answer from this side. */
  openTasks: number;
  contacts: number;
  responders: number;
  /** Null if it has no notes. */
  notesFolder: string | null;
  /** The agent that becomes the default in its place. */
  nextDefault: string | null;
}

const counted = (count: number, one: string, many: string): string =>
  count === 1 ? `Its 1 ${one}` : `Its ${count.toLocaleString('en')} ${many}`;

export function deletionEffects(contents: AgentContents, isErasing: boolean): string[] {
  const { tasks, openTasks, contacts, responders, notesFolder, nextDefault } = contents;
  return [
    `Its address takes no new tasks. Callers can read how theirs ended for ${DELETED_AGENT_DAYS} more days.`,
    openTasks > 0 && `${counted(openTasks, 'open task is', 'open tasks are')} declined.`,
    tasks > 0 &&
      (isErasing
        ? `${counted(tasks, 'task is', 'tasks are')} erased, with any files and any answer not yet collected.`
        : `${counted(tasks, 'task stays', 'tasks stay')} in Done, Sent and search.`),
    contacts > 0 &&
      `${counted(contacts, 'contact is', 'contacts are')} removed, and can no longer write to you there. Open tasks that it sent them are canceled.`,
    responders > 0 && 'Its responder stops, and its settings are erased.',
    notesFolder !== null && (isErasing ? 'Its notes are erased.' : `Its notes stay in ${notesFolder}.`),
    nextDefault !== null && `${nextDefault} becomes your default agent.`,
  ].filter((effect) => effect !== false);
}
