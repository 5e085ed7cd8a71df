import type { Route } from "../route.ts";

export const PUBLISHING_ROUTES: readonly Route[] = [];
