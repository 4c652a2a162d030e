// What a browser shows in place of the inbox, or above it, when it is not paired or cannot reach it.
import { CloudOff, Link2, Unlink } from 'lucide-react';
import { type ReactNode, useState } from 'react';
import { useAtom } from '../core/atom.ts';
import { Button } from '../ui/button.tsx';
import { TextField } from '../ui/form.tsx';
import { Callout } from '../ui/status.tsx';
import type { Calls } from './calls.ts';
import styles from './screens.module.css';

interface UnpairedProps {
  /** This browser was paired until now. */
  isRevoked: boolean;
  /** Why a link did not pair it. */
  problem: string | undefined;
}

/** An app on an iPhone's home screen has no address bar and its own cookies, so a link can be pasted. */
function PasteLink(): ReactNode {
  const [link, setLink] = useState('');
  const [isWrong, setWrong] = useState(false);
  return (
    <form
      onSubmit={(event) => {
        event.preventDefault();
        const fragment = /#pair=[\w-]+/.exec(link)?.[0];
        setWrong(!fragment);
        if (fragment) location.replace(fragment);
      }}
    >
      <TextField
        label="Pairing link"
        placeholder="Or paste the link here"
        inputMode="url"
        autoCapitalize="none"
        value={link}
        onChange={({ target }) => setLink(target.value)}
      />
      {isWrong && (
        <Callout tone="bad">That is not a pairing link. Copy all of it, with the part after #pair=.</Callout>
      )}
      <Button type="submit" variant="primary">
        Pair this device
      </Button>
    </form>
  );
}

export function Unpaired({ isRevoked, problem }: UnpairedProps): ReactNode {
  return (
    <main className={styles.screen}>
      {isRevoked ? <Unlink /> : <Link2 />}
      <h1>{isRevoked ? 'This device is no longer paired' : 'Pair this device with Intray'}</h1>
      {problem && <Callout tone="bad">{problem}</Callout>}
      <p>
        On the computer that has your inbox, open <strong>Settings › Devices</strong> or run{' '}
        <code>intray devices add NAME</code>. Then scan the QR code, or open the link here.
      </p>
      <PasteLink />
    </main>
  );
}

export function Waiting(): ReactNode {
  return (
    <main className={styles.screen}>
      <CloudOff />
      <h1>Your inbox is out of reach</h1>
      <p>What you typed is kept on this device. This page opens by itself once the inbox is back.</p>
    </main>
  );
}

export function OutOfReachNotice({ calls }: { calls: Calls }): ReactNode {
  const state = useAtom(calls.connection.state);
  const unanswered = useAtom(calls.unanswered);
  return (
    <output className={styles.notice} aria-label="Connection">
      {state === 'out-of-reach' && (
        <>
          <CloudOff />
          <span>
            <strong>Your inbox is out of reach.</strong>{' '}
            {unanswered > 0 ? 'Your last action is tried again once it is back.' : 'What you type is kept.'}
          </span>
        </>
      )}
    </output>
  );
}
