const NAME = /^[A-Za-z_]\w*$/;

/** The sandbox's way out, its folders, and what Towpath tells its steps. */
const SET_BY_TOWPATH = /^((HTTPS?|ALL|NO)_PROXY|HOME|PATH|GIT_CONFIG_SYSTEM|TOWPATH_\w*|SPECKIT_WORKFLOW_DIR)$/i;

/** The action's inputs, the runner's own tokens, and the GitHub token under its usual names. */
const JOB_CREDENTIAL = /^(INPUT_\w*|ACTIONS_\w*|(GH|GITHUB)(_ENTERPRISE)?_TOKEN)$/i;

const MODEL_KEY =
  /^((ANTHROPIC|OPENAI|CODEX|GEMINI|GOOGLE)_API_KEY|ANTHROPIC_AUTH_TOKEN|CLAUDE_CODE_OAUTH_TOKEN|COPILOT_GITHUB_TOKEN)$/i;

/** Why the configuration may not give this variable a value. It completes "must be …". */
export function findNameFault(name: string): string | undefined {
  if (!NAME.test(name)) return 'a variable\'s name, of letters, digits and "_" with no digit first';
  if (SET_BY_TOWPATH.test(name))
    return "a variable that Towpath does not set itself, as it does PATH, HOME and the proxy";
  return undefined;
}

/** Why the configuration may not take this variable from the job. It completes "must be …". */
export function findPassedNameFault(name: string): string | undefined {
  if (!JOB_CREDENTIAL.test(name) && !MODEL_KEY.test(name)) return findNameFault(name);
  return "a variable of the project's own, since no step may have the job's tokens or a model key";
}

/** Why a secret cannot have this name. It completes "must be …". */
export function findSecretNameFault(name: string): string | undefined {
  const fault = findPassedNameFault(name);
  if (fault || !/^GITHUB_/i.test(name)) return fault;
  return "a name that GitHub allows for a secret, so without GITHUB_ at its start";
}

/** Whether a variable tells an agent's CLI who it is, or where its model is. */
export function isModelVariable(name: string): boolean {
  return MODEL_KEY.test(name) || /^(ANTHROPIC|OPENAI|GOOGLE_GEMINI)_BASE_URL$/.test(name);
}
