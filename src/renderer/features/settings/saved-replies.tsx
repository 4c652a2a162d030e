import type { ReactNode } from 'react';
import type { SavedReply } from '../../../contract/triage.ts';
import { call, useApi } from '../../core/api.ts';
import { isTouch } from '../../core/viewport.ts';
import { useUi } from '../../core/ui-controller.ts';
import { Button } from '../../ui/button.tsx';
import { FormDialog } from '../../ui/dialog.tsx';
import { TextArea, TextField } from '../../ui/form.tsx';
import { Keys } from '../../ui/keys.tsx';
import { Muted } from '../../ui/layout.tsx';
import { Card, Section, Setting } from '../../ui/page.tsx';

export function EditSavedReply({ id, name, text }: Partial<SavedReply>): ReactNode {
  return (
    <FormDialog
      title={id ? 'Edit the saved reply' : 'New saved reply'}
      action="Save"
      done="Saved"
      onSubmit={(values) =>
        call('savedReplies.save', { id, name: values.text('name'), text: values.exact('text') })
      }
    >
      <TextField name="name" label="Name" defaultValue={name} required autoFocus />
      <TextArea name="text" label="Text" defaultValue={text} required />
    </FormDialog>
  );
}

function DeleteSavedReply({ id, name }: SavedReply): ReactNode {
  return (
    <FormDialog
      title={`Delete “${name}”?`}
      action="Delete"
      danger
      confirms
      done="Deleted"
      onSubmit={() => call('savedReplies.delete', { id })}
    >
      <Muted>Answers that you sent with it are not changed.</Muted>
    </FormDialog>
  );
}

export function SavedReplies(): ReactNode {
  const ui = useUi();
  const replies = useApi('savedReplies.list', {}) ?? [];
  return (
    <Section
      title="Saved replies"
      leads
      about={
        isTouch() ? (
          'Words that you use often, to insert while writing.'
        ) : (
          <>
            Words that you use often. Insert one while writing with <Keys command="write.savedReply" spoken />
          </>
        )
      }
      actions={<Button onPress={() => ui.open(<EditSavedReply />)}>New saved reply</Button>}
    >
      {replies.length > 0 && (
        <Card>
          {replies.map((reply) => (
            <Setting
              key={reply.id}
              title={reply.name}
              about={reply.text.length > 160 ? `${reply.text.slice(0, 160)}…` : reply.text}
            >
              <Button
                variant="quiet"
                aria-label={`Edit ${reply.name}`}
                onPress={() => ui.open(<EditSavedReply {...reply} />)}
              >
                Edit
              </Button>
              <Button
                variant="quiet"
                aria-label={`Delete ${reply.name}`}
                onPress={() => ui.open(<DeleteSavedReply {...reply} />)}
              >
                Delete
              </Button>
            </Setting>
          ))}
        </Card>
      )}
    </Section>
  );
}
