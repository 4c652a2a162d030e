import { useQuery } from '@tanstack/react-query';
import { Eye, EyeOff, File as FileIcon, FileText, Image as ImageIcon } from 'lucide-react';
import { type ReactNode, useEffect, useEffectEvent, useState } from 'react';
import { formatBytes, KB, MB } from '../../../shared/limits.ts';
import type { FileAddress } from '../../../contract/desktop.ts';
import { PICTURE_URL } from '../../../contract/desktop-channels.ts';
import { read } from '../../core/api.ts';
import type { PartDetails } from '../../../a2a/model/a2a-types.ts';
import { revealHidden } from '../../../shared/hidden-characters.ts';
import { IconButton } from '../../ui/button.tsx';
import styles from './entry.module.css';
import { SaveFile } from './save-file.tsx';

/** SVG is a document, not a picture, so it is only ever shown as its text. */
const PICTURE = /^image\/(?:png|jpeg|gif|webp|avif|bmp)$/;
const PICTURE_NAME = /\.(?:png|jpe?g|gif|webp|avif|bmp)$/i;
const TEXT = /^text\/|[/+](?:json|xml|yaml|toml|javascript|x-ndjson|x-sh)$/;
const TEXT_NAME =
  /\.(?:txt|md|csv|tsv|log|jsonl?|ya?ml|toml|xml|svg|html?|diff|patch|[jt]sx?|py|rs|go|sh|sql|ics)$/i;
const PREVIEWED_UNASKED = { picture: 4 * MB, text: 256 * KB };
const TEXT_SHOWN_BYTES = 30_000;

function kindOf({ mediaType = '', filename = '' }: PartDetails): 'picture' | 'text' | null {
  const type = mediaType.split(';')[0]!.trim().toLowerCase();
  if (PICTURE.test(type) || PICTURE_NAME.test(filename)) return 'picture';
  return TEXT.test(type) || TEXT_NAME.test(filename) ? 'text' : null;
}

function TextPreview({ address, size }: { address: FileAddress; size: number }): ReactNode {
  const text = useQuery({
    ...read('desktop.startOfFile', { address, bytes: TEXT_SHOWN_BYTES }),
    gcTime: 0,
  }).data;
  return text !== undefined && <pre tabIndex={0}>{size > TEXT_SHOWN_BYTES ? `${text}\n…` : text}</pre>;
}

/** A browser never loads a sender's file from the inbox's origin, so there the picture is fetched and given a URL of its own. */
function usePictureUrl(address: FileAddress, onError: () => void): string | undefined {
  const { device } = window.intray;
  const json = JSON.stringify(address);
  const [fetched, setFetched] = useState<string>();
  const fail = useEffectEvent(onError);
  useEffect(() => {
    const shown = new AbortController();
    device?.picture(JSON.parse(json) as FileAddress, shown.signal).then(
      (picture) => {
        if (shown.signal.aborted) return;
        const url = URL.createObjectURL(picture);
        shown.signal.addEventListener('abort', () => URL.revokeObjectURL(url));
        setFetched(url);
      },
      () => shown.signal.aborted || fail(),
    );
    return () => shown.abort();
  }, [device, json]);
  return device ? fetched : PICTURE_URL + encodeURIComponent(json);
}

function Picture({ address, name }: { address: FileAddress; name: string }): ReactNode {
  const [isBroken, setBroken] = useState(false);
  const source = usePictureUrl(address, () => setBroken(true));
  if (isBroken) return <p>This is not a picture that can be shown.</p>;
  if (!source) return null;
  return (
    <figure>
      <img src={source} alt={name} decoding="async" onError={() => setBroken(true)} />
    </figure>
  );
}

interface FileViewProps {
  file: PartDetails & { size: number };
  address: FileAddress;
  /** The file is decoded only when the owner asks. */
  isQuarantined?: boolean;
}

export function FileView({ file, address, isQuarantined = false }: FileViewProps): ReactNode {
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
        {'file' in address && <SaveFile address={address} name={name} size={file.size} />}
      </div>
      {isOpen &&
        (kind === 'picture' ? (
          <Picture address={address} name={name} />
        ) : (
          <TextPreview address={address} size={file.size} />
        ))}
    </div>
  );
}
