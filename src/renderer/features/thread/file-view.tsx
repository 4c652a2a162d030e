import { useQuery, type UseQueryOptions } from '@tanstack/react-query';
import { Download, Eye, EyeOff, File as FileIcon, FileText, Image as ImageIcon } from 'lucide-react';
import { type ReactNode, useMemo, useState } from 'react';
import { formatBytes, KB, MB } from '../../../shared/limits.ts';
import type { StoredFile } from '../../../contract/tasks.ts';
import type { PartDetails } from '../../../a2a/model/a2a-types.ts';
import { revealHidden } from '../../core/format.ts';
import { IconButton } from '../../ui/button.tsx';
import styles from './entry.module.css';

/** SVG is a document, not a picture, so it is only ever shown as its text. */
const PICTURE = /^image\/(?:png|jpeg|gif|webp|avif|bmp)$/;
const PICTURE_NAME = /\.(?:png|jpe?g|gif|webp|avif|bmp)$/i;
const TEXT = /^text\/|[/+](?:json|xml|yaml|toml|javascript|x-ndjson|x-sh)$/;
const TEXT_NAME =
  /\.(?:txt|md|csv|tsv|log|jsonl?|ya?ml|toml|xml|svg|html?|diff|patch|[jt]sx?|py|rs|go|sh|sql|ics)$/i;
const PREVIEWED_UNASKED = { picture: 4 * MB, text: 256 * KB };
const TEXT_SHOWN_BASE64 = 40_000;

function kindOf({ mediaType = '', filename = '' }: PartDetails): 'picture' | 'text' | null {
  const type = mediaType.split(';')[0]!.trim().toLowerCase();
  if (PICTURE.test(type) || PICTURE_NAME.test(filename)) return 'picture';
  return TEXT.test(type) || TEXT_NAME.test(filename) ? 'text' : null;
}

interface PreviewProps {
  bytes: UseQueryOptions<StoredFile>;
  name: string;
  isPicture: boolean;
}

function Preview({ bytes, name, isPicture }: PreviewProps): ReactNode {
  // Not kept once it is off screen, since a file can be megabytes.
  const base64 = useQuery({ ...bytes, gcTime: 0 }).data?.base64;
  const [isBroken, setBroken] = useState(false);
  const content = useMemo(() => {
    if (base64 === undefined) return undefined;
    // Chromium tells raster formats apart by their bytes, and never takes one for SVG.
    if (isPicture) return `data:image/png;base64,${base64}`;
    const text = new TextDecoder().decode(Uint8Array.fromBase64(base64.slice(0, TEXT_SHOWN_BASE64)));
    return base64.length > TEXT_SHOWN_BASE64 ? `${text}\n…` : text;
  }, [base64, isPicture]);
  if (content === undefined) return null;
  if (isBroken) return <p>This is not a picture that can be shown.</p>;
  if (!isPicture) return <pre tabIndex={0}>{content}</pre>;
  return (
    <figure>
      <img src={content} alt={name} decoding="async" onError={() => setBroken(true)} />
    </figure>
  );
}

interface FileViewProps {
  file: PartDetails & { size: number };
  bytes: UseQueryOptions<StoredFile>;
  /** The file is decoded only when the owner asks. */
  isQuarantined?: boolean;
  save?: () => void;
}

export function FileView({ file, bytes, isQuarantined = false, save }: FileViewProps): ReactNode {
  const kind = kindOf(file);
  const [chosen, setChosen] = useState<boolean>();
  const isOpen = kind !== null && (chosen ?? (!isQuarantined && file.size <= PREVIEWED_UNASKED[kind]));
  const name = revealHidden(file.filename?.slice(0, 255) || 'Unnamed file');
  const Icon = kind === 'picture' ? ImageIcon : kind === 'text' ? FileText : FileIcon;
  return (
    <div className={styles.file}>
      <div className={styles.fileBar}>
        <Icon />
        <bdi>{name}</bdi>
        <small>{formatBytes(file.size)}</small>
        {kind && (
          <IconButton
            icon={isOpen ? EyeOff : Eye}
            label={`${isOpen ? 'Hide' : 'Preview'} ${name}`}
            onPress={() => setChosen(!isOpen)}
          />
        )}
        {save && <IconButton icon={Download} label={`Save ${name}`} onPress={save} />}
      </div>
      {isOpen && <Preview bytes={bytes} name={name} isPicture={kind === 'picture'} />}
    </div>
  );
}
