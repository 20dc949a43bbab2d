import { oidcRoutes } from "../apps/oidc.js";
import type { Route } from "../core/route.js";
import { accountRoutes } from "./accounts.js";
import { actionsRoutes } from "./actions.js";
import { appRoutes } from "./apps.js";
import { checkRoutes } from "./checks.js";
import { commentRoutes } from "./comments.js";
import { commitRoutes } from "./commits.js";
import { contentRoutes } from "./contents.js";
import { gitDataRoutes } from "./git-data.js";
import { graphqlRoutes } from "./graphql.js";
import { issueRoutes } from "./issues.js";
import { labelRoutes } from "./labels.js";
import { pullRoutes } from "./pulls.js";
import { repositoryRoutes } from "./repositories.js";
import { reviewRoutes } from "./reviews.js";
import { rulesetRoutes } from "./rulesets.js";

/** Longest first, since a ref may hold slashes: commits/{ref}/status must win over commits/{ref}. */
export const routes: Route[] = [
  ...accountRoutes,
  ...actionsRoutes,
  ...appRoutes,
  ...oidcRoutes,
  ...checkRoutes,
  ...commentRoutes,
  ...commitRoutes,
  ...contentRoutes,
  ...gitDataRoutes,
  ...graphqlRoutes,
  ...issueRoutes,
  ...labelRoutes,
  ...pullRoutes,
  ...repositoryRoutes,
  ...reviewRoutes,
  ...rulesetRoutes,
].sort((a, b) => b.path.split("/").length - a.path.split("/").length);
