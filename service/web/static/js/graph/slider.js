// The slider that selects and replays rounds.

import { getCrowdTraits } from "../choices.js";
import { renderIconButton } from "../components/blocks.js";
import { h, patchChildren } from "../dom.js";
import { formatCount, formatEntityCount, formatMoney, formatPlural, formatScore } from "../format.js";

const REPLAY_STEPS = 40;
const REPLAY_INTERVAL_MS = 500;

/** `onChange` is called after the element's `round` changes. A null `round` follows the latest. */
export function createRoundSlider(page, onChange) {
  const range = h("input", {
    type: "range",
    min: 0,
    "aria-label": "Round",
    oninput: () => seekRound(Number(range.value)),
  });
  const [playControl, caption, latestButton] = [
    h("div"),
    h("p.caption"),
    h("button.small", { onclick: () => seekRound(getLastRound()) }, "Latest"),
  ];
  const element = Object.assign(h("div.slider", playControl, range, latestButton, caption), { round: null });
  const getLastRound = () => page.project.round?.number ?? 0;
  let activeReplay = null;

  function seekRound(round) {
    activeReplay = null;
    return setRound(round);
  }

  function setRound(round) {
    element.round = round < getLastRound() ? round : null;
    redrawContent();
    return onChange();
  }

  async function startReplay() {
    const replayToken = (activeReplay = Symbol());
    for (
      let round = element.round ?? 0;
      activeReplay === replayToken && !page.signal.aborted;
      round += Math.ceil(getLastRound() / REPLAY_STEPS)
    ) {
      if (round >= getLastRound()) return seekRound(round);
      await Promise.all([setRound(round), new Promise((resolve) => setTimeout(resolve, REPLAY_INTERVAL_MS))]);
    }
  }

  function redrawContent() {
    range.max = getLastRound();
    range.value = element.round ?? getLastRound();
    range.disabled = !getLastRound();
    latestButton.ariaDisabled = element.round === null;
    patchChildren(
      playControl,
      activeReplay
        ? renderIconButton("pause", "Halt the replay", () => seekRound(element.round))
        : renderIconButton("play", "Replay the rounds", startReplay),
    );
  }

  element.setCaption = (round) => {
    if (!round) return;
    const { project } = page;
    const figures = [
      getCrowdTraits(project).asks_people && formatPlural(round.answers, "answer"),
      Number(project.price) > 0 && formatMoney(round.spent, project),
      formatEntityCount(round.entities),
      round.f1 !== null && `F1 ${formatScore(round.f1)}`,
    ];
    const title = `Round ${formatCount(round.number)} of ${formatCount(Math.max(round.number, getLastRound()))}`;
    patchChildren(caption, h("strong", title), " ", h("span.hint", figures.filter(Boolean).join(" · ")));
  };

  page.poller.subscribe(redrawContent, page.signal);
  return element;
}
