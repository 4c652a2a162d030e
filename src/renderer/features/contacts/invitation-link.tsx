import { Copy } from 'lucide-react';
import type { ReactNode } from 'react';
import type { Invitation, NewInvitation } from '../../../contract/introductions.ts';
import { call } from '../../core/api.ts';
import { formatMoment } from '../../core/format.ts';
import { useUi } from '../../core/ui-controller.ts';
import { Button } from '../../ui/button.tsx';
import { Code } from '../../ui/code.tsx';
import { Dialog } from '../../ui/dialog.tsx';
import { Inline, Muted } from '../../ui/layout.tsx';
import { Section } from '../../ui/page.tsx';
import { NoPublicAddress } from './terms.tsx';

export const titleOf = ({ name }: Invitation): string =>
  name === null ? 'Invitation' : `Invitation for ${name}`;

/** The one time that an invitation's link is shown. */
export function InvitationLink({ made }: { made: NewInvitation }): ReactNode {
  const ui = useUi();
  return (
    <Dialog title={titleOf(made)} sticky>
      <p>Send them this link. They paste it in Add a contact, and you are connected.</p>
      <Code what="Link" text={made.link} />
      <Muted>
        It works once, for whoever has it, until {formatMoment(made.expiresAt)}. It is shown only now.
      </Muted>
      <NoPublicAddress>this link works on this computer only.</NoPublicAddress>
      <Inline end>
        <Button onPress={ui.close}>Done</Button>
        <Button variant="primary" icon={Copy} autoFocus onPress={() => ui.copy(made.link, 'Invitation')}>
          Copy invitation
        </Button>
      </Inline>
    </Dialog>
  );
}

/** The page of an invitation that nobody has used yet. */
export function InvitationView({ invitation }: { invitation: Invitation }): ReactNode {
  const ui = useUi();
  const { id, createdAt, expiresAt } = invitation;
  const withdraw = (): void => ui.act(() => call('contacts.withdraw', { id }), 'The invitation is withdrawn');
  return (
    <Section
      title={titleOf(invitation)}
      leads
      about={`Made ${formatMoment(createdAt)}, and not used yet. Whoever uses it before ${formatMoment(expiresAt)} becomes a contact.`}
      actions={<Button onPress={withdraw}>Withdraw</Button>}
    />
  );
}
