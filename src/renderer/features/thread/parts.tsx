import { Download, Eye, EyeOff, File as FileIcon, FileText, Image as ImageIcon, Link2 } from 'lucide-react';
import { memo, type ReactNode, useMemo, useState } from 'react';
import { formatBytes, KB, MB } from '../../../contract/limits.ts';
import type { StoredPart } from '../../../contract/tasks.ts';
import { call, useApi } from '../../core/api.ts';
import { revealHidden } from '../../core/format.ts';
import { useSession } from '../../core/session.ts';
import { IconButton } from '../../ui/button.tsx';
import { JsonTree } from '../../ui/json-tree.tsx';
import { SafeLink } from '../../ui/link.tsx';
import { Markdown } from '../../ui/markdown.tsx';
import styles from './entry.module.css';

type FilePart = Extract<StoredPart, { file: number }>;

/** SVG is a document, not a picture, so it is only ever shown as its text. */
const PICTURE = /^image\/(?:png|jpeg|gif|webp|avif|bmp)$/;
const PICTURE_NAME = /\.(?:png|jpe?g|gif|webp|avif|bmp)$/i;
const TEXT = /^text\/|[/+](?:json|xml|yaml|toml|javascript|x-ndjson|x-sh)$/;
const TEXT_NAME =
  /\.(?:txt|md|csv|tsv|log|jsonl?|ya?ml|toml|xml|svg|html?|diff|patch|[jt]sx?|py|rs|go|sh|sql|ics)$/i;
const PREVIEWED_UNASKED = { picture: 4 * MB, text: 256 * KB };
const TEXT_SHOWN_BASE64 = 40_000;

function kindOf({ mediaType = '', filename = '' }: FilePart): 'picture' | 'text' | null {
  const type = mediaType.split(';')[0]!.trim().toLowerCase();
  if (PICTURE.test(type) || PICTURE_NAME.test(filename)) return 'picture';
  return TEXT.test(type) || TEXT_NAME.test(filename) ? 'text' : null;
}

function Preview({ taskId, part, name }: { taskId: string; part: FilePart; name: string }): ReactNode {
  const base64 = useApi('files.read', { id: taskId, file: part.file })?.base64;
  const [isBroken, setBroken] = useState(false);
  const isPicture = kindOf(part) === 'picture';
  const content = useMemo(() => {
    if (base64 === undefined) return undefined;
    // Chromium tells raster formats apart by their bytes, and never takes one for SVG.
    if (isPicture) return `data:image/png;base64,${base64}`;
    const text = new TextDecoder().decode(Uint8Array.fromBase64(base64.slice(0, TEXT_SHOWN_BASE64)));
    return base64.length > TEXT_SHOWN_BASE64 ? `${text}\n…` : text;
  }, [base64, isPicture]);
  if (content === undefined) return null;
  if (isBroken) return <p>This is not a picture that can be shown.</p>;
  if (isPicture) return <img src={content} alt={name} decoding="async" onError={() => setBroken(true)} />;
  return <pre tabIndex={0}>{content}</pre>;
}

function FileView({ taskId, part, isHeld }: { taskId: string; part: FilePart; isHeld: boolean }): ReactNode {
  const session = useSession();
  const kind = kindOf(part);
  const [chosen, setChosen] = useState<boolean>();
  const isOpen = kind !== null && (chosen ?? (!isHeld && part.size <= PREVIEWED_UNASKED[kind]));
  const name = revealHidden(part.filename?.slice(0, 255) || 'Unnamed file');
  const Icon = kind === 'picture' ? ImageIcon : kind === 'text' ? FileText : FileIcon;

  async function save(): Promise<void> {
    const path = await call('desktop.saveFile', { id: taskId, file: part.file });
    if (path) session.say(`Saved to ${path}`);
  }

  return (
    <div className={styles.file}>
      <div className={styles.fileBar}>
        <Icon />
        <bdi>{name}</bdi>
        <small>{formatBytes(part.size)}</small>
        {kind && (
          <IconButton
            icon={isOpen ? EyeOff : Eye}
            label={`${isOpen ? 'Hide' : 'Preview'} ${name}`}
            onPress={() => setChosen(!isOpen)}
          />
        )}
        <IconButton icon={Download} label={`Save ${name}`} onPress={() => void session.attempt(save)} />
      </div>
      {isOpen && <Preview taskId={taskId} part={part} name={name} />}
    </div>
  );
}

interface PartProps {
  taskId: string;
  part: StoredPart;
  /** It is not approved yet, so its files are decoded only when the owner asks. */
  isHeld: boolean;
}

export const PartView = memo(function PartView({ taskId, part, isHeld }: PartProps): ReactNode {
  if ('text' in part) return <Markdown text={part.text} />;
  if ('data' in part) return <JsonTree value={part.data} />;
  if ('file' in part) return <FileView taskId={taskId} part={part} isHeld={isHeld} />;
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
});
