import { File as FileIcon, Link2, X } from 'lucide-react';
import type { ReactNode } from 'react';
import { formatBytes, LIMITS } from '../../../shared/limits.ts';
import { Button } from '../../ui/button.tsx';
import { Progress } from '../../ui/status.tsx';
import styles from './editor.module.css';
import { bytesOf, type OpenWriting } from './writing.ts';

interface ChipProps {
  name: string;
  action?: string;
  onPress: () => void;
  /** Stands before the name. */
  children: ReactNode;
}

function Chip({ name, action = 'Remove', onPress, children }: ChipProps): ReactNode {
  return (
    <span className={styles.file} title={name}>
      {children}
      <bdi>{name}</bdi>
      <Button
        variant="quiet"
        icon={X}
        aria-label={`${action} ${name}`}
        preventFocusOnPress
        onPress={onPress}
      />
    </span>
  );
}

export function Attachments({
  writing: { files, links },
  uploads,
  change,
}: Pick<OpenWriting, 'writing' | 'uploads' | 'change'>): ReactNode {
  if (files.length + uploads.length + links.length === 0) return null;
  return (
    <div className={styles.files}>
      {files.map(({ name }, index) => (
        <Chip key={index} name={name} onPress={() => change({ files: files.toSpliced(index, 1) })}>
          <FileIcon />
        </Chip>
      ))}
      {uploads.map(({ file, sentBytes, canceler }, index) => (
        <Chip key={index} name={file.name} action="Stop attaching" onPress={() => canceler.abort()}>
          <Progress label={`Attaching ${file.name}`} done={sentBytes} total={file.size} />
        </Chip>
      ))}
      {links.map((link, index) => (
        <Chip key={index} name={link} onPress={() => change({ links: links.toSpliced(index, 1) })}>
          <Link2 />
        </Chip>
      ))}
      {files.length > 0 && (
        <span>
          {formatBytes(bytesOf(files))} of {formatBytes(LIMITS.attachmentBytes)}
        </span>
      )}
    </div>
  );
}
