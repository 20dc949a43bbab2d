/** The words that specs use for their parts. A spec in any other language is read by its structure. */

export const REQUIREMENT =
  "requirements?|reqs?|要件|要求|需求|요구 ?사항|anforderung(?:en)?|exigences?|requisit[oi]s?|requerimientos?|требовани[ея]|wymagani[ea]|vereisten?|yêu cầu";

export const STORY = /stor(?:y|ia)|hist[oó]ria|récit|ストーリー|故事|스토리|история|^us$/i;

export const NON_FUNCTIONAL = /non.?functional|nicht.?funktional|非機能|非功能|비기능/i;

export const CRITERIA =
  /acceptance|^(?:\S+ )?(?:criteria|scenarios)\b(?<!success criteria)|受け?入れ?|受入|验收|驗收|接受(?:标准|標準|條件)|(?:수용|인수|승인|수락) ?(?:기준|조건|시나리오)|akzeptanz|abnahme|acceptat|aceptaci|aceita|aceite|accettazione|при[её]мки|akceptac|chấp nhận/i;

export const VALIDATES = "validates?|verifies|covers|satisfies|validiert|valida|valide|验证|驗證|検証|검증";

export const DEPENDS =
  "depends(?: on)?|dependenc(?:y|ies)|blocked by|依存|依赖|依賴|의존|abhängig(?:keiten| von)?|depende(?: de)?";

export const CHECKPOINT =
  /^(?:\S+ )?(?:checkpoint|check-point)(?! \p{L})|^(?:最终|最終|최종 )?(?:检查点|檢查點|チェックポイント|체크포인트)|^(?:punto de control|point de contrôle|kontrollpunkt)/iu;

export const BUG_SECTIONS = {
  current: /^\W*current\b|\(defect\)/i,
  expected: /^\W*expected\b/i,
  unchanged: /^\W*unchanged\b|regression prevention/i,
} as const;
