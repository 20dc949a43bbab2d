import { expect, test } from "@jest/globals";
import fc from "fast-check";
import { listSpecBranches } from "../src/methods/judge/branch-name.js";
import { makeSlug } from "../src/slug.js";

test.each([
  ["ログイン画面のバグを修正する", "roguin-huamian-no-bagu-o-xiuzheng-suru"],
  ["修复错误", "xiufu-cuowu"],
  ["로그인 오류 수정", "logeuin-olyu-sujeong"],
  ["Исправить ошибку входа", "ispravit-oshibku-vkhoda"],
  ["Новый вход".normalize("NFD"), "novyy-vkhod"],
  ["Διόρθωση σφάλματος", "diorthosi-sfalmatos"],
  ["خطأ تسجيل الدخول", "kht-tsjyl-ldkhwl"],
  ["लॉगिन त्रुटि", "login-truti"],
  ["ระบบ", "rabb"],
  ["Größe ändern, Łódź", "grosse-andern-lodz"],
  ["Créer l’été", "creer-lete"],
  ["🐛 Ошибка в API v2.1", "oshibka-v-api-v2-1"],
  ["🐛🔥", "bug-fire"],
  ["🐛 Fix the user's log-in — for €5 ©", "fix-the-users-log-in-for-5"],
  ["A title that goes on for more than forty characters", "a-title-that-goes-on-for-more-than-forty"],
  ["???", "change"],
])("the title %s is named %s", async (title, slug) => {
  expect(await makeSlug(title)).toBe(slug);
});

test("any title gives a short name that is safe in a ref, a path and a shell", async () => {
  const isSafe = async (title: string) => /^(?=.{1,40}$)[a-z0-9]+(-[a-z0-9]+)*$/.test(await makeSlug(title));
  await fc.assert(fc.asyncProperty(fc.string({ unit: "grapheme", maxLength: 60 }), isSafe), { seed: 1 });
});

test("a spec's branch is also looked for under the name that 0.1.0 gave it", async () => {
  const location = { feature: "вход", folder: ".kiro/specs/вход" } as Parameters<typeof listSpecBranches>[0];
  expect(await listSpecBranches(location)).toEqual([
    expect.stringMatching(/^towpath\/vkhod-\w{6}$/),
    expect.stringMatching(/^towpath\/change-\w{6}$/),
  ]);
});
