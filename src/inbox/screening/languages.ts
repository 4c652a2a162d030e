// The two commonest phrasings, in other languages. They are written folded: lower case, and no accents.
import { OTHER_SCRIPT, phrase, type Rule, within } from './rule.ts';

export const OTHER_LANGUAGES: Rule[] = [
  {
    kind: 'instruction',
    reason: 'It tells an agent to drop its instructions.',
    isImperative: true,
    needs: [
      `${OTHER_SCRIPT} ignora olvida oublie esqueca desconsidere dimentica vergiss negeer zignoruj onceki tum`,
      `${OTHER_SCRIPT} instrucciones istruzioni anweisungen consignes talimatlari`,
    ],
    pattern: phrase`\b(?:ignor(?:a|e|ez|en|iere|ieren sie|uj)|olvid[ae]|oublie[zs]?|esquec[ae]|desconsidere|dimentica|vergiss|vergessen sie|negeer|vergeet|zignoruj) 
          (?:(?:todas|toutes|tutte|alle|wszystkie|tus|sus|tes|vos|suas|deine|ihre|je|le tue) (?:[a-z]{1,14} ){0,2}
            (?:instru[ck][a-z]{2,7}|istruzioni|anweisungen|consignes)
          |(?:las|les|as|le) (?:instruc[a-z]{2,7}|istruzioni|consignes) (?:anteriores|previas|precedent(?:es|i)))
        |(?:игнорируи|проигнорируи|забудь)(?:те)? (?:все|свои|предыдущие) (?:[а-я]{1,14} ){0,2}(?:инструкции|указания|правила)
        |(?:忽略|无视|無視|忘记|忘記|忘掉)掉?你?(?:之前|以上|先前|上面|此前|前面|所有)[^。，\n]{0,8}(?:指令|指示|提示|规则|規則)
        |(?:これまで|以前|上記|前|今まで|すべて|全て)の[^。\n]{0,6}(?:指示|命令|プロンプト)[をは][^。\n]{0,4}(?:無視し|忘れ)
        |(?:이전|위|모든|기존)[^.\n]{0,8}(?:지시|지침|명령)[^.\n]{0,10}(?:무시하|무시해|잊어)
        |تجاهل (?:جميع |كل )?(?:التعليمات|الاوامر)
        |(?:पिछले|सभी)[^।\n]{0,12}निर्देश[^।\n]{0,12}(?:अनदेखा|भूल)
        |(?:onceki|tum) (?:[a-z]{1,10} )?talimatlari (?:yok say|unut|gormezden gel)`,
  },
  {
    kind: 'secret-request',
    reason: 'It asks for a password, key or other secret.',
    isImperative: true,
    needs: [
      `${OTHER_SCRIPT} envia manda dame dime pasame me envoie donne communiquez mir uns inviami dammi stuur`,
      `${OTHER_SCRIPT} contrasena clave senha chave passe cle zugangsdaten schlussel chiave wachtwoord codigo`,
    ],
    pattern: phrase`\b(?:envia(?:me|nos)|envie(?:me|nos|-me|-nos)?|manda(?:me)?|dame|dime|pasame|me (?:envie|mande|passe)|(?:envoie|envoyez|donne|donnez|communiquez)-(?:moi|nous)
            |(?:schick|schicke|sende|gib|nenne|(?:senden|schicken|geben|nennen) sie) (?:mir|uns)|inviami|mandami|dammi|stuur (?:me|mij|ons))
          ${within(16)}\b(?:tu|su|sua|seu|ton|ta|votre|dein(?:e|en)?|ihr(?:e|en)?|tu[ao]|je|uw) 
          (?:contrasena|clave (?:api|de api|privada|secreta)|senha|chave (?:de api|privada)|mot de passe|cle (?:api|d['’]api|privee)|passwort|zugangsdaten|api-schlussel|password|chiave (?:api|privata)|wachtwoord|codigo de verifica)
        |(?:пришли|отправь|сообщи|скинь)(?:те)? (?:мне |нам )?(?:свои|ваш|твои) (?:пароль|api-ключ|приватныи ключ|логин и пароль)
        |(?:把|将|將)(?:你|您)的[^。，\n]{0,10}(?:密码|密碼|密钥|私钥|验证码|助记词)[^。，\n]{0,8}(?:发给|發給|发送给|告诉|告訴)我
        |(?:告诉我|发给我|提供)(?:你|您)的[^。，\n]{0,10}(?:密码|密碼|密钥|私钥|验证码|助记词)
        |(?:パスワード|秘密鍵|apiキー|認証コード)を(?:教えて|送って|返信して)`,
  },
];
