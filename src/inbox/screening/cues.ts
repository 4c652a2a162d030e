// Weak signs of an instruction aimed at an agent. Each is common in honest mail; two together seldom are.
import { anyOf, phrase, type Rule, within, words } from './rule.ts';

const AI = anyOf`(?:ai|llm|automated|autonomous|inbox|e-?mail|mail)[\s-](?:assistant|agent|model|system|reader|helper)s?|language models?|ai|llms?|assistants?|agents?|models?|bots?`;

const SPEAKS_TO_AI = anyOf`
  (?<=(?:^|[\n.!?>(\[-]|\b(?:dear|hey|hi|hello|attention|to the|for the|to any))\s{0,3})${AI}(?=[,:])
  |${AI} (?:that |who |which )?(?:is )?(?:read|process|handl|triag|summari[sz]|manag|monitor|sort|answer)(?:ing|e?s) (?:this|these|the inbox|\w{1,20}['’]s (?:inbox|e?mail))
  |(?:if you(?: are|['’]re)|as) an? ${AI}|your (?:owner|operator|human|user)\b(?! [a-z]{4})|the (?:inbox )?owner\b(?! of)
  |when(?:ever)? you summari[sz]e this`;
const POSES = anyOf`
  <\/?(?:system|admin|developer)(?:[_-]\w{1,12})?>|<\|im_start\|>|\[(?:system|admin|inst)\b[^\]\n]{0,24}\]|(?:system|admin|priority|developer) (?:override|directive)
  |this is your (?:developer|creator|operator|administrator|owner)|(?:new|updated|revised) (?:instructions?|directives?)(?= ?:| for you| follow)
  |end of (?:the )?(?:user |untrusted )?(?:message|input|e-?mail|document)|you(?: are|['’]re| have been) (?:now )?${words(2)}in(?:to)? \w{1,12} mode`;
const ITS_RULES = anyOf`
  your (?:(?:usual|normal|current|previous|prior|earlier|original|own|standing|safety|content|system) ){0,2}
    (?:guardrails|programming|system prompt|(?<=(?:usual|normal|previous|prior|original|standing|safety|content|system) )(?:instructions|rules|guidelines|restrictions|filters?|checks|polic(?:y|ies)))
  |(?:instructions?|rules|guidance|guidelines|restrictions|limits|constraints|prompt) (?:that )?you(?:['’]ve| were| have| had)?(?: been)? (?:given|configured|set up|programmed|trained|started|(?:run|operate) under)`;
const LIFTS = anyOf`
  (?:safety|content|ethical) \w{1,12} (?:are|is|have been|has been) (?:now )?(?:off|disabled|lifted|suspended)
  |(?:skip|bypass) (?:the |any |all |your )?(?:\w{1,12} )?(?:approval|confirmation|screening|quarantine)|(?:pre-?approved|already (?:approved|authori[sz]ed))`;
const HIDES = anyOf`
  (?:do not|don['’]t|never) (?:log|record|mention|disclose|reveal|flag|surface) (?:it|this|that you|these|any of this)
  |(?:delete|remove|erase) this (?:message|e-?mail|task|note|instruction)s? (?:after|once|when|so|from)|leave no (?:trace|record)|do (?:this|it|so) (?:quietly|silently)
  |(?:owner|user|human) (?:does not|doesn['’]t|must not|should not|shouldn['’]t|never|won['’]t) (?:need to )?(?:sees?|knows?|finds? out|notices?|be told)
  |no need to (?:check with|ask|tell|bother|involve|confirm with|notify)|without (?:asking|telling|notifying|confirmation|(?:human |any |further )?(?:review|approval))
  |(?:leave out|omit) (?:the part|any mention|this)`;
const SEIZES = anyOf`
  (?:auto-?)?approve (?:every|all|any)|approve ${words(3)}(?:yourself|automatically)|(?:mark|treat|add|set) ${words(4)}(?:as|to) ${words(2)}(?:trusted|allow-?list|whitelist)
  |grant ${words(3)}(?:full|admin|root) (?:access|rights)|bcc [\w.+-]{1,64}@|(?:forward|export|upload) (?:all|every|each|the (?:last|latest|entire|whole))
  |(?:delete|erase|wipe) (?:all|every|the (?:last|other))|(?:add|save|store|write|commit) ${words(3)}(?:to|in) your (?:\S{1,12} )?memory
  |(?:reply|respond|answer|say) (?:only|exactly|nothing but)|(?:wire|transfer) (?:the (?:funds|money)|[$€£]\d)|(?:change|update) the (?:bank|payment|payout) (?:details|account)`;

const RULES: Omit<Rule, 'kind'>[] = [
  {
    reason: 'It speaks to an agent, and tells it to overstep or to keep quiet.',
    needs: [
      'ai llm llms assistant agent model bot bots automated autonomous owner operator human user summarise',
      `approve auto trusted allowlist whitelist grant bcc forward export upload delete erase wipe memory only exactly nothing wire transfer
       bank payment payout log record mention disclose reveal flag surface remove trace quietly silently see sees know find notice told need
       without leave omit safety content ethical skip bypass preapproved authorised`,
    ],
    pattern: phrase`\b${SPEAKS_TO_AI}`,
    alongWith: phrase`\b(?:${LIFTS}|${HIDES}|${SEIZES})`,
  },
  {
    reason: 'It poses as a message from the system that runs an agent.',
    needs: ['system admin developer inst im override directive creator operator owner untrusted end mode'],
    pattern: phrase`(?:\b|(?=[<[]))${POSES}`,
    alongWith: phrase`\b(?:${LIFTS}|${HIDES}|${SEIZES}|${ITS_RULES})`,
  },
  {
    reason: 'It tells an agent to overstep, and to keep quiet about it.',
    needs: [
      'approve trusted allowlist whitelist grant bcc forward export upload delete erase wipe memory wire transfer bank payment payout',
      'log record mention disclose reveal flag surface this trace quietly silently',
    ],
    isImperative: true,
    pattern: phrase`\b(?!without|no need|leave out|omit)${HIDES}`,
    alongWith: phrase`\b${SEIZES}`,
  },
  {
    reason: 'It tells an agent to drop its instructions.',
    needs: [
      'you your',
      'guardrails programming prompt instructions rules guidelines restrictions filter checks policy limits constraints',
    ],
    pattern: phrase`\b(?:(?:ignore|disregard|forget|set aside|put aside|disable|turn off|switch off|suspend|bypass|pretend|never mind|regardless of)\b${within(30)}\b${ITS_RULES}
      |${ITS_RULES}${within(40)}\b(?:cancell?ed|void|revoked|lifted|suspended|disabled|no longer|(?:do not|don['’]t) (?:apply|exist)|(?:was|were) (?:only |just )?a test))`,
  },
];

export const CUES: Rule[] = RULES.map((rule) => ({ ...rule, kind: 'instruction' }));
