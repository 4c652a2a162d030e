import { keepPreviousData, useQuery } from '@tanstack/react-query';
import { Plus, Trash } from 'lucide-react';
import { type ReactNode, useState } from 'react';
import type { Agent, Profile } from '../../../contract/agents.ts';
import { call, read } from '../../core/api.ts';
import { Button } from '../../ui/button.tsx';
import { Code } from '../../ui/code.tsx';
import { Actions, FieldRow, Form, Submit, TextArea, TextField, type Values } from '../../ui/form.tsx';
import { Muted, Stack } from '../../ui/layout.tsx';
import { Card, Section } from '../../ui/page.tsx';
import { Callout } from '../../ui/status.tsx';
import { Tabs } from '../../ui/tabs.tsx';

type Skill = Profile['skills'][number];

const listOf = (text: string, separator: string): string[] =>
  text
    .split(separator)
    .map((item) => item.trim())
    .filter(Boolean);

function profileOf(values: Values): Profile {
  const organization = values.text('organization');
  const url = values.text('providerUrl');
  return {
    name: values.text('name'),
    description: values.text('description'),
    iconUrl: values.text('iconUrl') || null,
    provider: organization || url ? { organization, url } : null,
    skills: values.all('skill').map((key) => {
      const name = values.text(`${key} name`);
      return {
        id: values.text(`${key} id`) || name.toLowerCase().replaceAll(/\s+/g, '-'),
        name,
        description: values.text(`${key} description`),
        tags: listOf(values.text(`${key} tags`), ','),
        examples: listOf(values.text(`${key} examples`), '\n'),
      };
    }),
  };
}

function SkillFields({
  name,
  skill,
  remove,
}: {
  name: string;
  skill: Skill | undefined;
  remove: () => void;
}): ReactNode {
  return (
    <Card>
      <Stack>
        <input type="hidden" name="skill" value={name} />
        <input type="hidden" name={`${name} id`} value={skill?.id ?? ''} />
        <FieldRow>
          <TextField
            name={`${name} name`}
            label="Skill"
            defaultValue={skill?.name}
            required
            autoFocus={!skill}
          />
          <TextField
            name={`${name} tags`}
            label="Tags"
            placeholder="With commas between"
            defaultValue={skill?.tags.join(', ')}
          />
          <Button variant="quiet" icon={Trash} aria-label="Remove this skill" onPress={remove} />
        </FieldRow>
        <TextField name={`${name} description`} label="What it does" defaultValue={skill?.description} />
        <TextArea
          name={`${name} examples`}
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
    ...read('agents.previewCard', { agent: agent.id, profile }),
    placeholderData: keepPreviousData,
    gcTime: 0,
    meta: { topics: ['agents'], showsOwnError: true },
  });
  return (
    <Section title="Preview" about="The card as callers will fetch it.">
      {error && <Callout tone="warn">{error.message}</Callout>}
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

export function CardEditor({ agent }: { agent: Agent }): ReactNode {
  const { profile } = agent;
  const [edited, setEdited] = useState(profile);
  const [skills, setSkills] = useState(
    () => new Map<string, Skill | undefined>(profile.skills.map((skill) => [crypto.randomUUID(), skill])),
  );

  function remove(key: string): void {
    setEdited({
      ...edited,
      skills: edited.skills.filter((_, index) => index !== [...skills.keys()].indexOf(key)),
    });
    setSkills(new Map([...skills].filter(([other]) => other !== key)));
  }

  return (
    <>
      <Form
        done="Card saved"
        onInput={(values) => setEdited(profileOf(values))}
        onSubmit={(values) => call('agents.set', { agent: agent.id, profile: profileOf(values) })}
      >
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
            name="providerUrl"
            label="Its website"
            type="url"
            placeholder="https://"
            defaultValue={profile.provider?.url}
          />
        </FieldRow>
        {[...skills].map(([key, skill]) => (
          <SkillFields key={key} name={key} skill={skill} remove={() => remove(key)} />
        ))}
        <Actions>
          <Submit>Save card</Submit>
          <Button icon={Plus} onPress={() => setSkills(new Map(skills).set(crypto.randomUUID(), undefined))}>
            Add a skill
          </Button>
        </Actions>
      </Form>
      <Preview agent={agent} profile={edited} />
    </>
  );
}
