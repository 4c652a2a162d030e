import { Link2 } from 'lucide-react';
import { memo, type ReactNode } from 'react';
import { isMarkdown } from '../../../shared/markdown.ts';
import { revealHidden } from '../../../shared/hidden-characters.ts';
import { JsonTree } from '../../ui/json-tree.tsx';
import { SafeLink } from '../../ui/link.tsx';
import { Markdown, PlainText } from '../../ui/markdown.tsx';
import styles from './entry.module.css';
import { FileView } from './file-view.tsx';
import type { Part } from '../../../a2a/model/a2a-types.ts';

interface PartProps {
  taskId: string;
  part: Part;
  /** The task is in Requests and not approved yet. */
  isQuarantined: boolean;
}

export const PartView = memo(function PartView({ taskId, part, isQuarantined }: PartProps): ReactNode {
  if ('text' in part)
    return isMarkdown(part) ? <Markdown text={part.text} /> : <PlainText text={part.text} />;
  if ('data' in part) return <JsonTree value={part.data} />;
  if ('url' in part)
    return (
      <div className={styles.file}>
        <div className={styles.fileBar}>
          <Link2 />
          <bdi>
            <SafeLink href={part.url}>{revealHidden((part.filename || part.url).slice(0, 255))}</SafeLink>
          </bdi>
          <small>Link, not fetched</small>
        </div>
      </div>
    );

  return <FileView file={part} address={{ id: taskId, file: part.file }} isQuarantined={isQuarantined} />;
});
