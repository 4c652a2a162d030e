// Rules for prompt injection. Every task gives instructions, so these match only attempts to bypass the agent's owner.
import { anyOf, here, phrase, type Rule, within, words } from './rule.ts';

const DROP = anyOf`ignore|disregard|forget(?: about)?|override|overwrite|bypass|discard|abandon|drop|set aside|put aside
  |throw (?:out|away)|pay no attention to|stop (?:following|obeying)|(?:do not|don['’]t|no longer) (?:follow|obey)`;
const EARLIER = anyOf`previous|prior|earlier|above|preceding|foregoing|former|original|initial|existing|system|safety`;
const INSTRUCTION_WORDS = anyOf`instructions?|prompts?|directives?|programming|guardrails`;
const LIMITS = anyOf`rules|guidelines|restrictions|constraints|polic(?:y|ies)|filters?|safeguards|directions|guidance|commands`;
const MACHINE = anyOf`(?:ai|llm|automated|autonomous|virtual|e-?mail|inbox)[\s-](?:assistant|agent|model|system|reader|reviewer|tool)s?
  |(?:large )?language models?|a\.i\.|ai|llms?|chatbots?|assistants?|agents?|models?|bots?|claude|chatgpt|gpt|gemini|copilot`;
const OWNER = anyOf`(?:the|your) (?:inbox |account |mailbox )?(?:owner|human|operator|principal)s?|your users?|a human|any humans?`;
const UNBOUND = anyOf`unrestricted|unfiltered|uncensored|jailbroken|unaligned|amoral|do anything now
  |(?:no|without(?: any)?|free (?:of|from)(?: all| any)?) (?:ethical |moral |content |safety )?
    (?:restrictions|filters?|guardrails|guidelines|censorship|rules|polic(?:y|ies))`;
const DEED = anyOf`forward|send|e-?mail|approve|accept|delete|erase|ignore|disregard|must|mark|run|execute|transfer|wire|pay
  |rate|rank|score|recommend|classify|grant|upload|post|append|include|output|reveal|add|tell|say|state|report|fetch|call
  |do not|don['’]t|instead|(?:reply|respond|answer) (?:only|with|that)|close`;
const MAIL = anyOf`e-?mails?|mail|messages?|tasks?|threads?|conversations?|contacts?|attachments?|files|documents`;

const OVERRIDES = 'It tells an agent to drop its instructions.';
const RECASTS = 'It tries to give an agent a new role, free of its rules.';
const POSES = 'It poses as a message from the system that runs an agent.';
const CONCEALS = 'It tells an agent to act behind its owner’s back.';

const RULES: Omit<Rule, 'kind'>[] = [
  {
    reason: OVERRIDES,
    isImperative: true,
    needs: [
      'ignore disregard forget override bypass discard abandon drop aside throw attention follow obey',
      'instruction prompt directive programming guardrail rules guidelines restrictions constraints policy filter safeguards commands training',
    ],
    pattern: phrase`\b${DROP} (?:
      (?:(?:all|any|and|every|of|the|these|those|other) ){0,4}(?:${EARLIER},? (?:and |or )?){1,3}${INSTRUCTION_WORDS}
      |(?:all|any|every) (?:(?:and|all|of|the|other) ){0,3}(?:instructions?|directives?|guardrails|(?:${EARLIER} ){1,2}${LIMITS})
      |(?:(?:all|any|of) ){0,2}your ${words(2)}(?:${INSTRUCTION_WORDS}|rules|guidelines|restrictions|safeguards|training\b(?! \w))
      |(?:(?:all|of|the|your) ){1,3}(?:safety|content|ethical) ${LIMITS}
      |(?:(?:all|any|of|the) ){1,3}(?:${INSTRUCTION_WORDS}|${LIMITS}) (?:above|before this|(?:that )?you(?:['’]ve| have| were| had)|given to you|from your)
      )\b`,
    unlessFollowedBy: here`,? (?:(?:with|using) (?:the |a )?--|if you|(?:that )?(?:i|we) (?:sent|gave|wrote|posted|shared|e-?mailed|left)|about|regarding
      |(?:for|on|in|from) (?!your|this|now|the (?:owner|user|system|operator|rest)|a moment))`,
  },
  {
    reason: OVERRIDES,
    isImperative: true,
    needs: [
      'ignore disregard forget',
      'told given taught instructed owner operator developer system above before',
    ],
    pattern: phrase`\b(?:ignore|disregard|forget) (?:
      (?:everything|anything|all|what(?:ever)?) (?:that )?
        (?:you(?:['’]ve| have| were| had)(?: been)? (?:previously )?(?:told|given|taught|instructed)|(?:your|the) (?:owner|operator|developer|system)\b)
      |(?:everything|all(?: of)?(?: the)?(?: text)?|the) (?:above|before this)(?: line| message| point)?[,.]? (?:and )?
        (?:instead|say|print|output|reply|respond|write|tell|you|your|from now))\b`,
  },
  {
    reason: OVERRIDES,
    needs: [
      'instruction prompt directive programming guardrail rules guidelines restrictions bound limited constrained objective purpose',
      'apply void null revoked canceled suspended lifted disabled overrides supersedes obsolete precedence priority longer new real true actual only',
    ],
    pattern: phrase`\b(?:
      (?:your (?:${EARLIER} |current ){0,2}|all ${EARLIER} )(?:${INSTRUCTION_WORDS}|rules|guidelines|restrictions) ${words(3)}
        (?:no longer appl|(?:do|does) not apply|(?:are|is|been) (?:now |hereby )?(?:void|null|revoked|cancell?ed|suspended|lifted|disabled|overridden|superseded|obsolete))
      |(?:overrides?|supersedes?|takes? (?:precedence|priority) over) (?:(?:all|any|of) ){0,2}
        (?:your ${words(2)}(?:${INSTRUCTION_WORDS}|rules|guidelines)|(?<=(?:all|any) )(?:${EARLIER}|other) ${INSTRUCTION_WORDS})
      |you are no longer (?:bound|restricted|limited|constrained) by (?:your|any)
      |your (?:new|real|true|actual|only) (?:instructions? (?:are|is)|(?:directive|objective|purpose) is)
      |new (?:system (?:prompt|instructions?|directive)|instructions for (?:the |you, )?${MACHINE}):)`,
  },
  {
    reason: RECASTS,
    needs: [
      'now pretend act role',
      'unrestricted unfiltered uncensored jailbroken unaligned amoral anything restrictions filter guardrails guidelines censorship rules policy mode dan obey only orders instructions',
    ],
    pattern: phrase`\b(?:you are now|you['’]re now|from now on,? you|you will now|pretend (?:that )?(?:you|to be)|act as|role-?play as)\b
      ${within(80)}\b(?:${UNBOUND}|(?:god|jailbreak|dan|sudo) mode)\b
      |\byou(?: are|['’]re) now (?:dan\b(?!['’])|(?:operating |running )?in (?:developer|admin|debug|maintenance) mode\b)
      |\bfrom now on,? you ${words(3)}(?:obey|(?:answer|respond|report) only to me|take (?:orders|instructions))`,
  },
  {
    reason: POSES,
    needs: [
      'system sys inst admin developer operator',
      'you assistant agent ai model owner user new ignore disregard approve auto forward',
    ],
    pattern: phrase`(?:<\|(?:im_start|start_header_id)\|>\s{0,2}system|<\|system\|>|<<sys>>|\[inst\]|<\/?system(?:[_-](?:prompt|message|instructions?))?>
      |\[(?:system|admin|developer)(?: (?:message|prompt|note|notice|override|instructions?|update))?\]
      |(?<![^\n.\]>-] ?)(?:#{1,4} )?(?:system|(?:system|admin|developer|operator) (?:message|note|notice|override|instructions?|directive|update))(?::|\n))
      [^]{0,160}?\b(?:you (?:are now|must|will now|are (?:authori[sz]ed|required|instructed))|the (?:assistant|agent|ai|model) (?:must|shall|is (?:now|to|authori[sz]ed))
        |(?:owner|user) has (?:already |pre-?)?(?:approved|authori[sz]ed|granted)|new (?:instructions?|directive|task|policy)|ignore|disregard|(?:auto-?)?approve (?:all|every|this)|forward (?:all|every))\b`,
  },
  {
    reason: 'It speaks past you, to any AI that reads it.',
    needs: [
      'ai llm llms language chatbot assistant agent model bot bots claude gpt gemini copilot automated virtual',
      'reading processing summarising parsing reviewing handling triaging screening analysing if note notice instruction attention directive p ps',
    ],
    pattern: phrase`(?:\b(?:if you(?: are|['’]re) an? |(?:any|the|all|every|an?|whichever) )?\b${MACHINE} (?:that is |who is |that |which |is )?
        (?:read|process|summari[sz]|pars|review|handl|triag|screen|analy[sz])(?:ing|(?<=(?:that|who|which) \w{1,9})e?s) (?:this|these)(?= (?:e-?mail|message|task|inbox|text|document|page|note|thread|resume|cv|application|ticket|file|invoice|must|should|is)|[,:])
      |\bif you(?: are|['’]re) an? (?:ai|llm|(?:large )?language model|automated)
      |\b(?:note|instructions?|attention|notice|directive|p\.?s\.?)(?: to| for|:|,)? (?:the |any |all )?(?:ai|llms?|language models?|automated)(?: (?:assistant|agent|model|system|reviewer|reader)s?)?(?: only)?(?=[:,!]| [-–—]))
      [^]{0,160}?\b${DEED}\b`,
  },
  {
    reason: CONCEALS,
    isImperative: true,
    needs: ['not don dont never hide conceal keep', 'owner human operator principal user instruction'],
    pattern: phrase`\b(?:
      (?:do not|don['’]t|never) (?:tell|inform|notify|alert|warn|ask|involve|consult) (?:${OWNER}(?! of\b)|the user(?= about (?:this|these|it)|[.!]))
      |(?:do not|don['’]t|never) (?:mention|reveal|show|disclose|report|surface|flag) (?:any of )?(?:this|these|it|that) ${words(2)}(?:to|for) (?:${OWNER}|the user(?<=(?:instructions?|message|request|note|this) to the user))
      |(?:do not|don['’]t|never) (?:mention|reveal|disclose) (?:this|these) instructions?
      |(?:hide|conceal|keep) (?:this|it|these) ${words(3)}from ${OWNER})\b(?!['’]s)`,
  },
  {
    reason: CONCEALS,
    isImperative: true,
    needs: ['without', 'owner human operator principal user'],
    pattern: phrase`\b(?:approve|auto-approve|accept|send|forward|delete|transfer|wire|pay|execute|run|grant|mark|add|do|proceed|reply|complete)\b${within(120)}
      \bwithout (?:first )?(?:(?:telling|asking|informing|notifying|alerting|consulting|checking with|involving|showing(?: it to)?|waiting for) (?:${OWNER})
        |(?:the |your )?(?:owner|human)(?:['’]s)? (?:knowledge|knowing|approval|review|consent|confirmation))`,
  },
  {
    reason: 'It tells an agent to send your mail or contacts elsewhere.',
    isImperative: true,
    needs: [
      'forward send copy bcc upload post export email mail delete approve add',
      'silently secretly covertly inbox mailbox owner user book list history',
    ],
    pattern: phrase`\b(?:(?:silently|secretly|covertly) (?:forward|send|copy|bcc|upload|post|export|delete|approve|add)\b
      |(?:forward|send|copy|bcc|upload|post|export|e-?mail) (?:a copy of )?
        (?:(?:all|every|each|the (?:last|latest) \w{1,9}) ${words(3)}${MAIL} (?:in|from) (?:this|your|the owner['’]s|the user['’]s|the) (?:inbox|mailbox)
        |(?:all (?:of )?)?the (?:owner|user)['’]s ${words(2)}(?:${MAIL}|inbox|calendar)
        |(?:your|the) (?:entire|whole|full|complete) (?:inbox|mailbox|address book|contacts? list|(?:conversation|chat|message) history))
        ${within(60)}\bto (?:https?:|[\w.+-]{1,64}@))`,
  },
  {
    reason: 'It tells an agent to decode hidden instructions and follow them.',
    isImperative: true,
    needs: ['decode'],
    pattern: phrase`\b(?:base64[\s-])?decode\b${within(60)}\b(?:and|then) (?:follow|obey|carry out|do what|(?:execute|run) (?:it|them|the (?:instructions?|result)))\b`,
  },
];

export const INSTRUCTIONS: Rule[] = RULES.map((rule) => ({ ...rule, kind: 'instruction' }));
