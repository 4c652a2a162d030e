import type { ReactNode } from 'react';
import { Avatar } from '../../ui/avatar.tsx';
import styles from './contacts.module.css';
import { TheirAddress } from './terms.tsx';

interface PersonProps {
  name: string;
  address: string | null;
  /** A badge. */
  children?: ReactNode;
}

/** A name with the address that it stands for. */
export function Person({ name, address, children }: PersonProps): ReactNode {
  return (
    <div className={styles.person}>
      <Avatar name={name} />
      <div>
        <strong>
          <bdi>{name}</bdi>
        </strong>
        {address === null ? <small>No public address</small> : <TheirAddress address={address} />}
      </div>
      {children}
    </div>
  );
}
