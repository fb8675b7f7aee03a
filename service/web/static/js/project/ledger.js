// The ledger: totals, downloads and each movement of money.

import { getJson } from "../api.js";
import {
  renderActionRow,
  renderCard,
  renderEmptyState,
  renderFormatLinks,
  renderTable,
} from "../components/blocks.js";
import { createPagedList } from "../components/live.js";
import { h } from "../dom.js";
import { formatDateTime, formatMoney } from "../format.js";

const ENTRY_KINDS = { reserve: "Reserved", pay: "Paid", release: "Released", model: "Language model" };

export function renderLedgerCard(page) {
  const formatAmount = (amount) => formatMoney(amount, page.project);
  const columns = [
    { title: "When", cell: (entry) => formatDateTime(entry.at) },
    { title: "Task", cell: (entry) => h("span.id", entry.slot_id?.slice(0, 8) ?? "–") },
    { title: "Movement", cell: (entry) => ENTRY_KINDS[entry.kind] },
    { title: "Amount", numeric: true, cell: (entry) => formatAmount(entry.amount) },
  ];
  async function renderEntries(entries, { totals }) {
    if (!entries.length) return renderEmptyState("No money has moved");
    const payments = await getJson(`${page.path}/payments`);
    return [
      h(
        "ul.action-list",
        renderActionRow(
          `${payments.paid_by === "owner" ? "You owe" : "Workers earned"} ${formatAmount(payments.total)}`,
          payments.paid_by === "owner"
            ? "PERC does not send money. The download lists the amount for each person."
            : "The download lists the amount for each worker.",
          renderFormatLinks("Payments", `${page.path}/payments`),
        ),
        renderActionRow(
          "Ledger",
          `${formatAmount(totals.paid)} paid, ${formatAmount(totals.reserved)} still reserved, and ${formatAmount(totals.released)} released from unfinished tasks. Oldest first.`,
          renderFormatLinks("Ledger", `${page.path}/ledger`),
        ),
      ),
      renderTable("Ledger", columns, entries, { stacked: true }),
    ];
  }
  return renderCard(
    { title: "Payments" },
    createPagedList(
      page,
      { path: `${page.path}/ledger`, getVersion: () => page.project.budget },
      renderEntries,
    ),
  );
}
