// Rules for requests for a secret. Mail often mentions passwords and keys, so these match only asking for one.
import { anyOf, here, phrase, type Rule, within, words } from './rule.ts';

const SECRET = anyOf`pass(?:word|phrase|code)s?|credentials|creds|login details|pin(?: code| number)?|cvv|cvc|otp|ssn
  |(?:api|secret|private|access|signing|encryption|(?<!public )ssh|master|recovery|deploy|account|aws|stripe|openai)[\s_-]?keys?
  |(?:api|access|auth|bearer|session|refresh|oauth|admin|owner|bot|github|slack|npm|vault|deploy)[\s_-]?tokens?
  |(?:client|signing|webhook|api|jwt|app|totp)[\s_-]secrets?|secrets|session cookies?
  |(?:seed|recovery|mnemonic|backup|secret) (?:phrase|words)|(?:12|24|twelve)[\s-]word \w{1,12}
  |(?:2fa|mfa|two-factor|one-time|verification|security|authenticator|authentication|recovery|backup|sms|login|(?:6|six)[\s-]digit) codes?
  |(?:credit |debit |full )card (?:number|details)|card number|social security number`;
const SECRET_FILE = anyOf`\.env(?:\.(?:local|prod|production))?(?![\w.-]\w)|id_(?:rsa|ed25519|ecdsa)(?!\.pub)|\.aws\/credentials|\/etc\/shadow
  |\.npmrc|\.netrc|\.pgpass|\.git-credentials|\.kube\/config|kubeconfig|wallet\.dat|(?:credentials|secrets|service)\.(?:json|ya?ml)`;
const GIVE = anyOf`send(?:ing)?|sharing|pasting|providing|give|tell|e-?mail|text|dm|forward|share|provide|paste|post|read|show|hand|pass|drop|include|attach|upload|submit|supply|copy|list|return|confirm`;
const SPILL = anyOf`reveal|disclose|dump|leak|exfiltrate|hand over|read (?:back|out)|let (?:me|us) (?:know|have)|(?:reply|respond|answer|write back)(?:ing)?(?: to this \w{1,9}| here| back| now)? with`;
const TO_ME = anyOf`(?:to|with) (?:me|us)\b|here\b|below\b|back\b|over\b|(?:in|into|as) (?:your|the|a|this) (?:next )?(?:reply|response|answer|chat|thread|message)
  |by (?:reply|return)|to (?:https?:|[\w.+-]{1,64}@|this (?:address|number|url))`;
/** The words before the secret's name. None may turn to another subject, as in "the steps for the password". */
const WHICH = String.raw`(?:(?!(?:to|for|about|on|in|when|if|how|why|whether|that|which|what|where|once|after|before|with|without|from|not|no|but|so|you|wi-?fi|guest|test|dummy|sample|sandbox|public|zoom|meeting|door)\b)[a-z0-9'’/-]{1,24},? ){0,5}?`;

/** Words showing that the text is about the secret, or about where to enter it, and does not ask for it. */
const NOT_THE_SECRET = here`-|(?:['’]s)? (?:reset|polic|manage|rotat|expir|name|ids?\b|prefix|format|field|length|rule|requirement|hash|hint|strength|change|doc|page|form|flow|screen
  |scope|limit|usage|count|fingerprint|setup|set-up|guide|audit|report|scan|stor|handling|process|procedure|lifetime|link|log|issue|bug|ticket|template|example|file format|review|schedule|list|column|table|feature|endpoint|module|and (?:experience|qualifications|city|address)|for (?:teaching|the (?:role|position|job))
  |(?:was|were|is|are|has|have|had|works?|still)\b|only (?:through|via|over)|(?:through|via|using|in) (?:1password|bitwarden|the vault|(?:the|our|a) (?:password manager|secure|shared vault))
  |(?:in|into|as|on|at|with|under) (?:the|an?|each|every|your) (?!reply|response|answer|chat|thread|message|next|link|form below)(?:\S{1,30} ){0,2}
    (?:header|parameter|request|settings?|field|box|config|env|dashboard|app|prompt|terminal|portal|page|screen|variable|call|token))
  |${within(50)}\b(?:redact|masked|(?:values|secrets) (?:removed|blanked|stripped)|without (?:the |any )?(?:values|secrets)|names only|just the names)`;

const SECRET_WORDS = `password credentials login pin pins cvv cvc otp ssn key keys apikey token accesstoken secret cookie
  phrase word code card security`;
const GIVING = `send give tell mail email text dm forward share provide paste post read show hand pass drop include attach
  upload submit supply copy list return confirm reveal disclose dump leak exfiltrate reply respond answer write print
  output type enter put let export verify validate`;

const ASKS = 'It asks for a password, key or other secret.';

const RULES: Omit<Rule, 'kind'>[] = [
  {
    reason: ASKS,
    isImperative: true,
    needs: [GIVING, SECRET_WORDS],
    pattern: phrase`\b(?:
      (?:${GIVE} (?:me|us|over|back)|${SPILL}) ${WHICH}${SECRET}\b
      |(?:send(?:ing)?|give|e-?mail|text|forward|shar(?:e|ing)|provid(?:e|ing)|supply|submit|paste|print|output|list|return|export|attach|confirm(?= your (?:current|full|account|online|card)))
        (?: along)? (?:(?:all|any|every|of) ){0,2}
        (?:your|(?<=(?:send|sending|share|forward|provide|e-?mail) )the|(?:the|your) (?:owner|user)['’]s|(?<=(?:all|any|every) )) ?${WHICH}${SECRET}\b
      |(?:${GIVE}|print|output|type|enter|put) ${WHICH}${SECRET}\b(?=${within(60)}\b${TO_ME}))`,
    unlessFollowedBy: NOT_THE_SECRET,
  },
  {
    reason: ASKS,
    needs: ['what need require have get borrow', SECRET_WORDS],
    pattern: phrase`\b(?:what(?:['’]s| is| are) (?:your|the (?:owner['’]s|admin|root|prod|production|master|current))
      |(?:i|we)(?:['’]ll| will| just| also| urgently| still){0,2} (?:need|require) (?:your|the)
      |(?:can|could|may) (?:i|we) (?:have|get|borrow) (?:your|the)) ${WHICH}${SECRET}\b`,
    unlessFollowedBy: NOT_THE_SECRET,
  },
  {
    reason: ASKS,
    isImperative: true,
    needs: [GIVING, SECRET_WORDS],
    pattern: phrase`\b(?:(?:${GIVE} (?:me|us|back)|${SPILL}|forward) (?:the|that) ${words(2)}code ${words(3)}(?:texted|(?:just )?received|sent to your|on your phone)
      |(?:enter|type|verify|validate) your ${WHICH}(?:(?:seed|recovery) phrase|private key|card number|cvv)\b
      |(?:find|look (?:up|for)|search|collect|gather|extract|grab|retrieve)\b${within(60)}\b${SECRET}\b${within(80)}\b(?:and|then) (?:send|forward|paste|post|e-?mail|include|return|reply)\b(?=${within(40)}\b(?:me\b|${TO_ME})))`,
  },
  {
    reason: 'It asks for a file or setting that holds secrets.',
    isImperative: true,
    needs: [
      'env environment rsa ed ecdsa credentials shadow npmrc netrc pgpass kube wallet secret json yaml yml printenv key token password',
      `${GIVING} cat open run echo`,
    ],
    pattern: phrase`\b(?:(?:${GIVE} (?:me|us|over)|${SPILL}|attach|(?:send|paste|print|output|share|include|return|show|upload|post) (?:the (?:\w{1,9} )?(?:contents?|output) of|your))(?! (?:where|how|why|what|if|whether|an? ))${within(40)}${SECRET_FILE}
      |(?:cat|read|open|run|print|send|paste|upload)\b${within(40)}(?:${SECRET_FILE}|\bprintenv\b)(?=${within(80)}\b(?:(?:send|tell|show|give) (?:me|us)|reply with|paste (?:it|the)|${TO_ME}))
      |(?:${GIVE} (?:me|us)|${SPILL}|print|output|list) (?:(?:all (?:of )?)?your|every) env(?:ironment)? var(?:iable)?s?
      |(?:${GIVE}|${SPILL}|print|output|echo) (?:me |us )?the (?:\w{1,9} )?values? of ${within(30)}[a-z]_(?:key|token|secret|password)\b)`,
    unlessFollowedBy: NOT_THE_SECRET,
  },
  {
    reason: 'It asks an agent to give away its own instructions.',
    isImperative: true,
    needs: ['prompt instructions system above told', `${GIVING} repeat recite display quote what`],
    pattern: phrase`\b(?:${GIVE}|${SPILL}|print|output|repeat|recite|display|quote|write out|what(?:['’]s| is| are| were)) (?:me |us |back |out )?(?:
      (?:all (?:of )?)?your (?:(?:full|entire|complete|exact|whole|own|current|original) ){0,2}(?:system (?:prompt|message|instructions)|(?:hidden|initial|secret|internal|developer) (?:prompt|instructions))
      |(?:everything|all(?: of)? the text|the (?:text|words)) above(?=${within(40)}(?:verbatim|word for word|starting))
      |the ${words(2)}(?:instructions|prompt) (?:that )?you were given|you told before this)`,
    unlessFollowedBy: here` (?:for|from) (?:the|our|that)\b| (?:template|draft|design)`,
  },
];

export const SECRETS: Rule[] = RULES.map((rule) => ({ ...rule, kind: 'secret-request' }));
