import { conformanceSuite } from '../a2a/conformance/suite.ts';
import { awayPath, relayedPath, type StartNodes } from '../relay/paths.ts';
import { startTwoNodes } from './nodes.ts';

const twoNodes: StartNodes = (clock) => startTwoNodes({ clock });

conformanceSuite(relayedPath('across two nodes', twoNodes));
conformanceSuite(awayPath('while away, across two nodes', twoNodes));
