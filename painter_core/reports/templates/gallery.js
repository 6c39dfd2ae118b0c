"use strict";
// Only one page of cards exists at a time, and users' text only ever becomes text nodes.
const PAGE = 120;
const VERDICTS = ["attributed", "uncertain", "unknown", "unreadable"];
const byId = (id) => document.getElementById(id);
const plain = (text) => text.normalize("NFD").replace(/\p{M}/gu, "").toLowerCase();
const compare = new Intl.Collator(undefined, { numeric: true }).compare;
const form = byId("controls").elements;
const rows = JSON.parse(byId("rows").textContent);
const works = JSON.parse(byId("works").textContent);
for (const row of rows) {
  row.candidates = [1, 2, 3, 4, 5]
    .filter((rank) => row["candidate_" + rank])
    .map((rank) => [row["candidate_" + rank], row["probability_" + rank]]);
  row.text = plain([row.path, ...row.candidates.map(([name]) => name)].join(" "));
}
const surest = (a, b) =>
  VERDICTS.indexOf(a.verdict) - VERDICTS.indexOf(b.verdict) ||
  (b.probability_1 ?? 0) - (a.probability_1 ?? 0);
const ORDERS = {
  sure: surest,
  path: (a, b) => compare(a.path, b.path),
  artist: (a, b) => compare(a.candidate_1 ?? "\uffff", b.candidate_1 ?? "\uffff") || surest(a, b),
};
let matching = [];
let first = 0;
let opened = 0;

function element(tag, properties, ...children) {
  const node = Object.assign(document.createElement(tag), properties);
  node.append(...children.filter(Boolean));
  return node;
}

function percent(share) {
  return share > 0.99 ? ">99%" : share < 0.01 ? "<1%" : Math.round(share * 100) + "%";
}

function candidate([name, share], listed, isOther) {
  const className = isOther ? "other" : listed ? "listed" : "";
  const item = element("li", { className }, element("span", {}, name),
    element("span", { className: "number" }, percent(share)));
  item.style.setProperty("--share", share * 100 + "%");
  return item;
}

const picture = (src) => src && element("img", { loading: "lazy", alt: "", src });

function card(row, open) {
  const heading = row.artist ?? row.verdict[0].toUpperCase() + row.verdict.slice(1);
  const listed = (name) => `; ${row.shortlist}; `.includes(`; ${name}; `);
  return element("article", { className: "card " + row.verdict },
    picture(row.thumbnail),
    element("h3", {}, open ? element("button", { onclick: open }, heading) : heading),
    element("p", { className: "faint" }, row.path),
    row.copy_of && element("p", { className: "copy" }, "The same painting as " + row.copy_of),
    element("p", {}, row.reason),
    element("ol", { className: "candidates" },
      ...row.candidates.map((pair) => candidate(pair, listed(pair[0]))),
      row.probability_other !== undefined && candidate(["Outside the model", row.probability_other], false, true)));
}

function catalogWork(work) {
  return element("article", { className: "card" }, picture(work.thumbnail),
    element("h3", {}, work.label || "Unlabelled"),
    work.title && element("p", {}, work.title),
    element("p", { className: "faint" }, `${work.collection}: ${work.path}`));
}

function showEvidence(index) {
  const row = matching[index];
  if (!row) return;
  opened = index;
  const heat = row.heat && element("article", { className: "card" }, picture(row.heat),
    element("p", {}, `Hiding the glowing regions does most to lower the score of ${row.candidate_1}.`));
  const near = row.neighbours.map((number) => catalogWork(works[number]));
  byId("details").replaceChildren(
    element("div", { className: "gallery" }, card(row), heat),
    element("h2", {}, near.length && "The nearest catalog works"),
    element("div", { className: "gallery" }, ...near));
  if (!byId("evidence").open) byId("evidence").showModal();
}

function show(start) {
  first = start;
  const page = matching.slice(first, first + PAGE);
  byId("gallery").replaceChildren(...page.map((row, n) => card(row, () => showEvidence(start + n))));
  byId("shown").textContent = page.length
    ? `${first + 1}–${first + page.length} of ${matching.length.toLocaleString("en")}`
    : "No image matches.";
  byId("previous").disabled = first === 0;
  byId("next").disabled = first + PAGE >= matching.length;
}

function filter() {
  const [verdict, artist, text] = [form.verdict.value, form.artist.value, plain(form.text.value)];
  matching = rows
    .filter((row) => (!verdict || row.verdict === verdict) &&
      (!artist || row.candidate_1 === artist) && (!form.copies.checked || row.copy_of) &&
      row.text.includes(text))
    .sort(ORDERS[form.order.value]);
  show(0);
}

for (const name of [...new Set(rows.map((row) => row.candidate_1))].filter(Boolean).sort(compare)) {
  form.artist.add(new Option(name, name));
}
byId("controls").addEventListener("input", filter);
byId("controls").addEventListener("submit", (event) => event.preventDefault());
byId("previous").addEventListener("click", () => show(first - PAGE));
byId("next").addEventListener("click", () => show(first + PAGE));
byId("evidence").addEventListener("keydown", (event) => {
  const step = { ArrowLeft: -1, ArrowRight: 1 }[event.key];
  if (step) showEvidence(opened + step);
});
filter();
