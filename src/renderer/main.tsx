import '@fontsource-variable/inter/wght.css';
import './theme.css';
import { createRoot } from 'react-dom/client';
import { allowUnloading } from './core/unloading.ts';
import { startInbox } from './start.tsx';

const root = createRoot(document.querySelector('#root')!);

// The app's preload provides the bridge. A browser has to load its own, and be paired.
if (Object.hasOwn(window, 'intray')) root.render(startInbox(allowUnloading));
else void import('./browser/open.tsx').then(({ openInBrowser }) => openInBrowser(root));
