import { mountProjectPage } from "./pages/project.js";
import { mountProjectsPage } from "./pages/projects.js";
import { mountTokensPage } from "./pages/tokens.js";

const [, section, id] = location.pathname.split("/");
const mountPage = { "": mountProjectsPage, tokens: mountTokensPage, projects: mountProjectPage }[section];

mountPage(document.querySelector("main"), id);
