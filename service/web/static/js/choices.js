// The option values that the server supports, and their labels. A value without a label shows its name.

export const CHOICES = JSON.parse(document.querySelector("main").dataset.choices);

const createDescriber = (labels) => (name) => {
  const [title = name, description = ""] = labels[name] ?? [];
  return { name, title, description };
};

export const describeCrowd = createDescriber({
  none: ["No people", "Free. The records’ text decides, with a language model if you add one."],
  team: [
    "Your team",
    "Colleagues or contractors, by personal invitation. No fees, and a reward is optional.",
  ],
  simulated: ["Rehearsal", "Simulated workers answer from your ground truth, for play money."],
  prolific: ["Prolific", "Prolific’s participants, paid from your workspace. Needs a budget."],
  mturk: ["MTurk", "Whoever works at the MTurk endpoint that this service is set to. Needs a budget."],
});

export const describeStrategy = createDescriber({
  auto: ["Auto", "learns from the fields and the answers"],
  perc: ["PERC", "asks what raises reliability most"],
  minmax: ["MinMax", "asks where the best path is weakest"],
  bdense: ["bDENSE", "asks between the densest groups"],
  transitive: ["Transitive", "trusts every majority"],
  random: ["Random", "a baseline"],
});

export const describeClusterer = createDescriber({
  scc: ["SCC"],
  best: ["Best"],
  first: ["First"],
  pivot: ["Pivot"],
  vote: ["Vote"],
});

export const describeSimulatedCrowd = createDescriber({
  perfect: ["Perfect", "never wrong"],
  team: ["Careful", "like colleagues"],
  good: ["Good", "a few spammers"],
  noisy: ["Noisy", "often wrong, many spammers"],
});

export const getCrowdTraits = (project) => CHOICES.crowds[project.crowd];

export const describeColumnType = createDescriber({
  given_name: ["Given name"],
  family_name: ["Family name"],
  full_name: ["Full name"],
  organisation: ["Organisation"],
  address: ["Address"],
  postcode: ["Postcode"],
  phone: ["Phone"],
  email: ["Email"],
  date: ["Date"],
  identifier: ["Identifier"],
  quantity: ["Quantity"],
  category: ["Category"],
  text: ["Free text"],
  ignore: ["Ignored"],
});

export const isTeamProject = (project) =>
  getCrowdTraits(project).by_invitation && !getCrowdTraits(project).simulated;

/** Return whether `project` asks people or a language model, as opposed to matching by text alone. */
export const asksQuestions = (project) => getCrowdTraits(project).asks_people || project.model !== null;
