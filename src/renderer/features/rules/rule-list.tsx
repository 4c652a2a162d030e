import { ArrowDown, ArrowUp, ArrowUpToLine, Ellipsis, Trash } from 'lucide-react';
import type { ReactNode } from 'react';
import type { Rule } from '../../../contract/rules.ts';
import { ruleTitle } from '../../../shared/rule-title.ts';
import { call, useApi } from '../../core/api.ts';
import { useUi } from '../../core/ui-controller.ts';
import { Button } from '../../ui/button.tsx';
import { FormDialog } from '../../ui/dialog.tsx';
import { Muted } from '../../ui/layout.tsx';
import { Card, Section, Setting } from '../../ui/page.tsx';
import { type Choice, DropMenu } from '../../ui/picker.tsx';
import { Switch } from '../../ui/switch.tsx';
import { EditRule } from './edit-rule.tsx';
import styles from './rules.module.css';

function DeleteRule({ rule }: { rule: Rule }): ReactNode {
  return (
    <FormDialog
      title={`Delete the rule “${ruleTitle(rule)}”?`}
      action="Delete"
      danger
      confirms
      done="Deleted"
      onSubmit={() => call('rules.remove', { id: rule.id })}
    >
      <Muted>What it has done to tasks stays.</Muted>
    </FormDialog>
  );
}

function RuleRow({ rule, isLast }: { rule: Rule; isLast: boolean }): ReactNode {
  const ui = useUi();
  const { id, position } = rule;
  const title = ruleTitle(rule);
  const move = (label: string, icon: Choice['icon'], to: number): Choice => ({
    id: label,
    label,
    icon,
    run: () => ui.act(() => call('rules.move', { id, position: to })),
  });
  const choices = [
    position > 2 && move('Move to the top', ArrowUpToLine, 1),
    position > 1 && move('Move up', ArrowUp, position - 1),
    !isLast && move('Move down', ArrowDown, position + 1),
    { id: 'delete', label: 'Delete…', icon: Trash, run: () => ui.open(<DeleteRule rule={rule} />) },
  ].filter((choice) => choice !== false);

  return (
    <Setting
      title={title}
      about={
        <>
          {rule.name && <bdi className={styles.line}>Matches {rule.match}</bdi>}
          {rule.does}
          {rule.warning && <span className={styles.warning}>{rule.warning}</span>}
        </>
      }
    >
      <Button variant="quiet" aria-label={`Edit ${title}`} onPress={() => ui.open(<EditRule rule={rule} />)}>
        Edit
      </Button>
      <DropMenu choices={choices}>
        <Button variant="quiet" icon={Ellipsis} aria-label={`More for ${title}`} />
      </DropMenu>
      <Switch
        label={`Use ${title}`}
        on={rule.isOn}
        onChange={(isOn) => ui.act(() => call('rules.edit', { id, isOn }))}
      />
    </Setting>
  );
}

export function RuleList(): ReactNode {
  const ui = useUi();
  const rules = useApi('rules.list', {}) ?? [];
  return (
    <Section
      title="Rules"
      leads
      about="A rule is a search plus actions. Rules run from the top down, once for each new task. On a request or flagged mail they only label, lower or decline."
      actions={<Button onPress={() => ui.open(<EditRule />)}>New rule</Button>}
    >
      {rules.length > 0 && (
        <Card>
          {rules.map((rule) => (
            <RuleRow key={rule.id} rule={rule} isLast={rule.position === rules.length} />
          ))}
        </Card>
      )}
    </Section>
  );
}
