// The project page: header and tab routing. A draft shows the set-up steps as its tabs.

import { sendJson } from "../api.js";
import { describeCrowd, describeStrategy, getCrowdTraits } from "../choices.js";
import { renderEmptyState, renderLoading } from "../components/blocks.js";
import { withSignal } from "../components/live.js";
import { h, patchChildren, renderUserText, replaceChildren } from "../dom.js";
import { formatPlural } from "../format.js";
import { Poller } from "../poller.js";
import { renderColumnsTab } from "../project/columns.js";
import { renderCompareTab } from "../project/compare.js";
import { renderControls, renderTabLink } from "../project/controls.js";
import { renderDataTab } from "../project/data.js";
import { openEntityDialog } from "../project/details.js";
import { renderDuplicatesTab } from "../project/duplicates.js";
import { confirmLeave, guardUnload } from "../project/options_form.js";
import { renderOverviewTab } from "../project/overview.js";
import { isImportPending } from "../project/progress.js";
import { renderQualityTab } from "../project/quality.js";
import { renderReviewTab } from "../project/review.js";
import { renderSettingsTab } from "../project/settings.js";
import {
  renderColumnsStep,
  renderCrowdStep,
  renderRecordsStep,
  renderStartStep,
  renderTaskStep,
} from "../project/setup.js";
import { renderConnectionNotice, renderStateTag, renderStatusNotices } from "../project/status.js";
import { renderWorkersTab } from "../project/workers.js";

const STEPS = {
  records: ["Records", renderRecordsStep],
  columns: ["Columns", renderColumnsStep],
  task: ["Task", renderTaskStep],
  crowd: ["Crowd", renderCrowdStep],
  start: ["Start", renderStartStep],
};
const TABS = {
  duplicates: ["Duplicates", renderDuplicatesTab],
  overview: ["Overview", renderOverviewTab],
  review: ["Review", renderReviewTab],
  columns: ["Columns", renderColumnsTab],
  quality: ["Quality", renderQualityTab],
  workers: ["Workers", renderWorkersTab],
  data: ["Data", renderDataTab],
  compare: ["Compare", renderCompareTab],
  settings: ["Settings", renderSettingsTab],
};

/** Return the tab to show for `project`: `requestedTab` if it is one of `tabs`, otherwise the default. */
function chooseTab(project, tabs, requestedTab) {
  if (Object.hasOwn(tabs, requestedTab)) return requestedTab;
  if (project.state === "draft") return "records";
  return getCrowdTraits(project).asks_people ? "overview" : "duplicates";
}

/** `droppedFile` is preselected in a new project's upload form. */
export function mountProjectPage(main, id, droppedFile = null) {
  const path = `/projects/${id}`;
  const isIdle = (project) =>
    !project.progress &&
    !isImportPending(project) &&
    (project.state === "draft" || (project.up_to_date && ["paused", "finished"].includes(project.state)));
  const poller = new Poller(path, (project) => (!project || isIdle(project) ? 3 : 1));
  const [heading, nav, status, body] = [
    h("header.title"),
    h("nav"),
    h("div.stack", { role: "status" }),
    h("div.stack.tab", { tabindex: -1 }),
  ];
  let activeTab = null;

  /** Context passed to every component. Each tab gets a copy whose `signal` aborts when the tab closes. */
  const page = {
    poller,
    path,
    get project() {
      return poller.value;
    },
    takeDroppedFile() {
      const file = droppedFile;
      droppedFile = null;
      return file;
    },
    async sendChange(method, subpath, content, query) {
      const response = await sendJson(method, path + subpath, content, query);
      await poller.notifyEdit();
      return response;
    },
    /** Navigate to `tab`, unless the user stays to finish an unsaved form. */
    async openTab(tab) {
      if (tab !== activeTab.name && !(await confirmLeave())) return;
      history.pushState(null, "", `${path}/${tab}`);
      renderPage();
      if (document.activeElement === document.body) body.focus({ preventScroll: true });
      scrollTo(0, 0);
    },
  };

  function renderPage() {
    const { value: project, error } = poller;
    if (error?.status === 404) {
      activeTab?.abortController.abort();
      return replaceChildren(
        main,
        h(
          "div.card",
          renderEmptyState(
            h("h1", "Project not found"),
            error.message,
            h("a.button", { href: "/" }, "All projects"),
          ),
        ),
      );
    }
    if (!project) return patchChildren(status, renderConnectionNotice(error));
    const isDraft = project.state === "draft";
    const tabs = isDraft ? STEPS : TABS;
    const name = chooseTab(project, tabs, location.pathname.split("/")[3]);
    patchChildren(status, renderConnectionNotice(error) ?? renderStatusNotices(page, name));
    document.title = `${project.name} · PERC`;
    const summary = [
      getCrowdTraits(project).asks_people && describeCrowd(project.crowd).title,
      formatPlural(project.records, "record"),
      project.strategy !== "auto" && `${describeStrategy(project.strategy).title} strategy`,
      // Shown here and not as a notice, which would move the review buttons after every decision.
      ["paused", "finished"].includes(project.state) && !project.up_to_date && "The result is being updated…",
    ];
    patchChildren(
      heading,
      h(
        "div.summary",
        h("div.title-row", h("h1", renderUserText(project.name)), renderStateTag(project)),
        !isDraft && h("p.hint", summary.filter(Boolean).join(" · ")),
      ),
      h("div.actions", renderControls(page)),
    );
    Object.assign(nav, {
      className: isDraft ? "tabs steps" : "tabs",
      ariaLabel: isDraft ? "Steps" : "Project",
    });
    patchChildren(
      nav,
      Object.entries(tabs).map(([tab, [title]]) =>
        renderTabLink(page, tab, title, { "aria-current": tab === name ? "page" : null }),
      ),
    );
    if (activeTab?.render !== tabs[name][1]) {
      activeTab?.abortController.abort();
      const abortController = new AbortController();
      activeTab = {
        name,
        render: tabs[name][1],
        abortController,
        page: withSignal(page, abortController.signal),
      };
      replaceChildren(body, activeTab.render(activeTab.page));
      nav.querySelector("[aria-current]").scrollIntoView({ block: "nearest", inline: "center" });
    }
  }

  /** The URL has already changed, so restore it while the user decides about unsaved forms. */
  async function handleHistoryChange() {
    const requestedUrl = location.href;
    if (!location.pathname.startsWith(path)) return location.reload();
    if (activeTab) history.replaceState(null, "", `${path}/${activeTab.name}`);
    if (!(await confirmLeave())) return;
    history.replaceState(null, "", requestedUrl);
    renderPage();
  }

  replaceChildren(body, renderLoading());
  replaceChildren(main, heading, nav, status, body);
  poller.subscribe(renderPage);
  addEventListener("popstate", handleHistoryChange);
  guardUnload();
  const linkedEntity = new URLSearchParams(location.search).get("entity");
  if (/^\d+$/.test(linkedEntity))
    poller.poll().then(() => page.project && openEntityDialog(page, Number(linkedEntity)));
}
