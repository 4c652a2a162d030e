import { conformanceSuite } from '../a2a/conformance/suite.ts';
import { awayPath, relayedPath } from './paths.ts';

conformanceSuite(relayedPath());
conformanceSuite(awayPath());
