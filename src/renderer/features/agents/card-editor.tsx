import { keepPreviousData, useQuery } from '@tanstack/react-query';
import { Plus, Trash } from 'lucide-react';
import { type ReactNode, useState } from 'react';
import type { Agent, Profile } from '../../../contract/agents.ts';
import { LIMITS } from '../../../shared/limits.ts';
import { call, read } from '../../core/api.ts';
import { Button } from '../../ui/button.tsx';
import { Code } from '../../ui/code.tsx';
import { Actions, FieldRow, Form, Submit, TextArea, TextField, type Values } from '../../ui/form.tsx';
import { Muted, Spacer, Stack } from '../../ui/layout.tsx';
import { Card, Section } from '../../ui/page.tsx';
import { Badge } from '../../ui/status.tsx';
import { Tabs } from '../../ui/tabs.tsx';

type Skill = Profile['skills'][number];

const listOf = (text: string, separator: string): string[] =>
  text
    .split(separator)
    .map((item) => item.trim())
    .filter(Boolean);

/** A new skill's id comes from its name, with a number if another skill has that id. */
function withDistinctIds(skills: Skill[]): Skill[] {
  const ids = skills.map(({ id }) => id);
  return skills.map((skill, index) => {
    if (skill.id && ids.indexOf(skill.id) === index) return skill;
    const stem = (skill.id || skill.name.toLowerCase().replaceAll(/\s+/g, '-')).slice(
      0,
      LIMITS.nameCharacters - 3,
    );
    let id = stem;
    for (let number = 2; ids.includes(id); number++) id = `${stem}-${number}`;
    ids[index] = id;
    return { ...skill, id };
  });
}

/** `before` holds what a skill has that the form does not show. */
function profileOf(values: Values, before: Map<string, Skill | undefined>): Profile {
  const organization = values.text('organization');
  const url = values.text('url');
  return {
    name: values.text('name'),
    description: values.text('description'),
    iconUrl: values.text('iconUrl') || null,
    provider: organization || url ? { organization, url } : null,
    skills: values.all('skill').map((key) => ({
      id: '',
      ...before.get(key),
      name: values.text(`${key} name`),
      description: values.text(`${key} description`),
      tags: listOf(values.text(`${key} tags`), ','),
      examples: listOf(values.text(`${key} examples`), '\n'),
    })),
  };
}

const finished = (profile: Profile): Profile => ({ ...profile, skills: withDistinctIds(profile.skills) });

/** Each agent's card as last edited, until it is saved, so that leaving the page or quitting loses nothing. */
const unsavedKey = (agent: Agent): string => `card ${agent.id}`;

function readUnsaved(agent: Agent): Profile | undefined {
  const json = localStorage.getItem(unsavedKey(agent));
  return json === null ? undefined : (JSON.parse(json) as Profile);
}

function SkillFields({
  name,
  index,
  skill,
  remove,
}: {
  name: string;
  index: number;
  skill: Skill | undefined;
  remove: () => void;
}): ReactNode {
  return (
    <Card>
      <Stack>
        <input type="hidden" name="skill" value={name} />
        <FieldRow>
          <TextField
            name={`${name} name`}
            data-field={`profile.skills.${index}.name`}
            label="Skill"
            defaultValue={skill?.name}
            required
            autoFocus={!skill}
          />
          <TextField
            name={`${name} tags`}
            data-field={`profile.skills.${index}.tags`}
            label="Tags"
            placeholder="With commas between"
            defaultValue={skill?.tags.join(', ')}
          />
          <Button variant="quiet" icon={Trash} aria-label="Remove this skill" onPress={remove} />
        </FieldRow>
        <TextField
          name={`${name} description`}
          data-field={`profile.skills.${index}.description`}
          label="What it does"
          defaultValue={skill?.description}
        />
        <TextArea
          name={`${name} examples`}
          data-field={`profile.skills.${index}.examples`}
          label="Example requests"
          placeholder="One on each line"
          defaultValue={skill?.examples.join('\n')}
        />
      </Stack>
    </Card>
  );
}

function Preview({ agent, profile }: { agent: Agent; profile: Profile }): ReactNode {
  const { data, error } = useQuery({
    ...read('agents.previewCard', { agent: agent.id, profile: finished(profile) }),
    placeholderData: keepPreviousData,
    gcTime: 0,
    meta: { topics: ['agents', 'settings'], showsOwnError: true },
  });
  return (
    <Section title="Preview" about="The card as callers will fetch it.">
      {error && <Muted>The preview catches up once every field is valid.</Muted>}
      {data && (
        <Tabs
          label="Who is looking"
          panels={{
            'With no key': data.public ? (
              <Code what="Card" text={JSON.stringify(data.public, null, 2)} />
            ) : (
              <Muted>This agent is private, so callers with no key get no card.</Muted>
            ),
            'With a key': <Code what="Card" text={JSON.stringify(data.extended, null, 2)} />,
          }}
        />
      )}
    </Section>
  );
}

function CardForm({ agent, reset }: { agent: Agent; reset: () => void }): ReactNode {
  const [edited, setEdited] = useState(() => readUnsaved(agent));
  const [profile] = useState(edited ?? agent.profile);
  const [skills, setSkills] = useState(
    () => new Map<string, Skill | undefined>(profile.skills.map((skill) => [crypto.randomUUID(), skill])),
  );

  const shown = edited ?? agent.profile;

  function edit(next: Profile | undefined): void {
    if (next) localStorage.setItem(unsavedKey(agent), JSON.stringify(next));
    else localStorage.removeItem(unsavedKey(agent));
    setEdited(next);
  }

  async function save(values: Values): Promise<void> {
    const next = finished(profileOf(values, skills));
    await call('agents.set', { agent: agent.id, profile: next });
    // A skill keeps the id that it was saved with, whatever it is called later.
    setSkills(new Map(values.all('skill').map((key, index) => [key, next.skills[index]])));
    edit(undefined);
  }

  function discard(): void {
    edit(undefined);
    reset();
  }

  function remove(key: string): void {
    edit({ ...shown, skills: shown.skills.toSpliced([...skills.keys()].indexOf(key), 1) });
    setSkills(new Map([...skills].filter(([other]) => other !== key)));
  }

  return (
    <>
      <Form done="Card saved" onInput={(values) => edit(profileOf(values, skills))} onSubmit={save}>
        <FieldRow>
          <TextField name="name" label="Name" defaultValue={profile.name} required />
          <TextField
            name="iconUrl"
            label="Icon URL"
            type="url"
            placeholder="Optional"
            defaultValue={profile.iconUrl ?? ''}
          />
        </FieldRow>
        <TextArea
          name="description"
          label="Description"
          hint="Other agents read this to decide what to send you."
          defaultValue={profile.description}
        />
        <FieldRow>
          <TextField
            name="organization"
            label="Organisation"
            placeholder="Optional"
            defaultValue={profile.provider?.organization}
          />
          <TextField
            name="url"
            label="Its website"
            type="url"
            placeholder="https://"
            defaultValue={profile.provider?.url}
          />
        </FieldRow>
        {[...skills].map(([key, skill], index) => (
          <SkillFields key={key} name={key} index={index} skill={skill} remove={() => remove(key)} />
        ))}
        <Actions>
          <Submit>Save card</Submit>
          <Button icon={Plus} onPress={() => setSkills(new Map(skills).set(crypto.randomUUID(), undefined))}>
            Add a skill
          </Button>
          <Spacer />
          {edited && (
            <>
              <Badge tone="warn" label="Not saved" />
              <Button variant="quiet" onPress={discard}>
                Discard changes
              </Button>
            </>
          )}
        </Actions>
      </Form>
      <Preview agent={agent} profile={shown} />
    </>
  );
}

export function CardEditor({ agent }: { agent: Agent }): ReactNode {
  const [resets, setResets] = useState(0);
  return <CardForm key={resets} agent={agent} reset={() => setResets(resets + 1)} />;
}
