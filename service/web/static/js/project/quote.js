// What starting a project would cost, and who would see which columns.

import { getJson } from "../api.js";
import { asksQuestions, describeCrowd, describeStrategy, getCrowdTraits } from "../choices.js";
import { renderFacts, renderNotice } from "../components/blocks.js";
import { createLiveView } from "../components/live.js";
import { h, joinNodes, renderUserText } from "../dom.js";
import { formatCount, formatMoney, formatPlural } from "../format.js";

export const createQuoteView = (page) =>
  createLiveView(
    page,
    () => page.project,
    async () => renderQuote(page.project, await getJson(`${page.path}/quote`)),
  );

function renderQuote(project, quote) {
  const hasPeople = getCrowdTraits(project).asks_people;
  const shownColumns = joinNodes(quote.shown_columns.map(renderUserText), ", ");
  return [
    quote.model && renderModelCost(project, quote.model),
    (hasPeople || !quote.model) && renderCrowdCost(project, quote),
    quote.model &&
      hasPeople &&
      project.budget.total !== null &&
      h("p.hint", "The model and the people share one budget."),
    renderFacts(
      ["Records", formatCount(project.records)],
      ["Crowd", describeCrowd(project.crowd).title],
      project.strategy !== "auto" && ["Strategy", describeStrategy(project.strategy).title],
      asksQuestions(project) && [
        "Budget",
        project.budget.total === null ? "No limit" : formatMoney(project.budget.total, project),
      ],
      ...(hasPeople ? listTaskFacts(project, quote) : []),
      asksQuestions(project) && ["Columns shown", shownColumns.length ? shownColumns : "None"],
    ),
    quote.model &&
      renderNotice(
        "warn",
        `Starting sends these columns${quote.model.images ? ", with their images," : ""} to ${quote.model.host}.`,
      ),
    quote.real_money &&
      renderNotice("warn", "Starting spends real money, and shows these columns to strangers."),
  ];
}

const renderCost = (headline, ...description) =>
  h("div.quote", h("strong.big", headline), h("p.hint", description));

const renderModelCost = (project, model) =>
  renderCost(
    Number(model.max_cost) > 0 ? `About ${formatMoney(model.expected_cost, project)}` : "Free",
    `For up to ${formatPlural(model.max_answers, "answer")} from `,
    renderUserText(model.name),
    ".",
    Number(model.max_cost) > 0 && ` At most ${formatMoney(model.max_cost, project)}.`,
  );

function renderCrowdCost(project, quote) {
  const { asks_people: hasPeople, simulated: isSimulated } = getCrowdTraits(project);
  const playMoneyNote = isSimulated && " This is play money.";
  if (Number(quote.price) === 0)
    return renderCost("Free", hasPeople ? "No reward is paid." : "Nobody is asked.");
  if (quote.most_answers === 0 && project.max_answers === null)
    return renderNotice(
      "warn",
      `The budget does not cover one task of ${formatMoney(quote.price, project)}.`,
    );
  if (quote.expected_cost === null)
    return renderCost(
      `${formatMoney(quote.price, project)} a task`,
      "There is no budget or answer limit, so it runs until no question is worth asking.",
      playMoneyNote,
    );
  return renderCost(
    `Up to ${formatMoney(quote.expected_cost, project)}`,
    `For ${formatPlural(quote.most_answers, "answer")} from people. It ends sooner if no question is worth its price.`,
    playMoneyNote,
  );
}

function listTaskFacts(project, quote) {
  const isPaid = Number(quote.price) > 0;
  const formatAmount = (amount) => formatMoney(amount, project);
  return [
    project.max_answers !== null && ["Answer limit", formatCount(project.max_answers)],
    [
      "One task",
      [
        formatPlural(quote.pairs_per_hit, "pair"),
        isPaid && ` for ${formatAmount(quote.price)}`,
        quote.price !== quote.reward && ", fees included",
      ],
    ],
    isPaid && [
      "Workers earn",
      `${formatAmount(quote.reward)} a task, about ${formatAmount(quote.pay_per_hour)} an hour`,
    ],
  ];
}
