import { directPath } from './conformance/path.ts';
import { conformanceSuite } from './conformance/suite.ts';

conformanceSuite(directPath);
