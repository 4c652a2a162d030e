import { isDeepStrictEqual } from 'node:util';
import type { Rule, RuleSettings } from '../../contract/rules.ts';
import { IntrayError } from '../../shared/errors.ts';
import { LIMITS } from '../../shared/limits.ts';
import type { Transaction } from '../../sqlite/store.ts';
import type { Handlers } from '../core/handlers.ts';
import { newId } from '../core/ids.ts';
import { withoutUndefined } from '../core/values.ts';
import type { TaskCore } from '../tasks/task-core.ts';
import { findSavedReply } from '../triage/saved-replies.ts';
import type { RulesToTry } from './apply.ts';
import { checkRule } from './checks.ts';
import { previewRule } from './preview.ts';
import { findRule, listRules, saveOrder, saveRule, type StoredRule, withoutRepeats } from './rows.ts';
import { readSenders } from './senders.ts';
import { createWarner } from './warnings.ts';
import { describeActions } from './words.ts';

export type RuleHandlers = Handlers<`rules.${string}`>;

const NEW_RULE: RuleSettings = {
  name: '',
  match: '',
  isOn: true,
  labels: [],
  priority: null,
  snoozeMs: null,
  answer: null,
  responder: null,
};

/** `onChange` is called after each commit that changes a rule. */
export function ruleHandlers(core: TaskCore, rulesToTry: RulesToTry, onChange: () => void): RuleHandlers {
  const { store, ownerEvents } = core;

  function show(rules: readonly StoredRule[]): Rule[] {
    const warningAbout = createWarner(core);
    return rules.map((rule) => ({
      ...rule,
      does: describeActions(store, rule),
      warning: warningAbout(rule) ?? null,
    }));
  }

  function write<Result>(work: (tx: Transaction) => Result): Promise<Result> {
    return store.write((tx) => {
      tx.afterCommit(() => {
        onChange();
        ownerEvents.changed('rules');
      });
      return work(tx);
    });
  }

  function changed(old: StoredRule, given: Partial<RuleSettings>): StoredRule {
    const rule = { ...old, ...withoutUndefined(given) };
    const senders = readSenders(store);
    if (given.match !== undefined) rule.match = senders.spellOut(given.match);
    rule.labels = withoutRepeats(rule.labels);
    if (given.answer?.kind === 'reply')
      rule.answer = { kind: 'reply', savedReply: findSavedReply(store, given.answer.savedReply).id };
    // A rule that no longer passes, as after a change of settings, can still be turned off.
    if (rule.isOn || Object.keys(withoutUndefined(given)).some((key) => key !== 'isOn'))
      checkRule(core, senders, rule);
    return rule;
  }

  function save(tx: Transaction, rule: StoredRule): Rule {
    saveRule(tx, rule);
    return show([rule])[0]!;
  }

  return {
    'rules.list': () => store.read(() => show(listRules(store))),

    'rules.add': (given) =>
      write((tx) => {
        const rules = listRules(tx);
        const rule = changed({ id: newId('rule'), position: rules.length + 1, ...NEW_RULE }, given);
        // Adding the same rule twice is no error, and makes one.
        const same = rules.find((other) =>
          isDeepStrictEqual(other, { ...rule, id: other.id, position: other.position }),
        );
        if (!same && rules.length >= LIMITS.rules)
          throw new IntrayError('conflict', `An inbox can have ${LIMITS.rules} rules. Remove one first.`);
        return save(tx, same ?? rule);
      }),

    'rules.edit': ({ id, ...given }) => write((tx) => save(tx, changed(findRule(tx, id), given))),

    'rules.move': ({ id, position }) =>
      write((tx) => {
        const rule = findRule(tx, id);
        const others = listRules(tx).filter((other) => other.id !== rule.id);
        saveOrder(tx, others.toSpliced(position - 1, 0, rule));
        return show(listRules(tx));
      }),

    'rules.remove': ({ id }) =>
      write((tx) => {
        const rule = findRule(tx, id);
        tx.sql('DELETE FROM rules WHERE id = ?').run(rule.id);
        saveOrder(tx, listRules(tx));
        return show([rule])[0]!;
      }),

    'rules.preview': ({ match }, { signal }) => previewRule(core, rulesToTry, match, signal),
  };
}
