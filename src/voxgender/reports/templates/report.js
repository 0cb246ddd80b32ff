const PAGE = 50;
const TITLES = { file: "Recordings", folder: "By folder", time: "By time into the recording" };
const ORDERS = {
  "As listed": () => 0,
  "Highest share first": (a, b) => (b.female_share ?? -1) - (a.female_share ?? -1),
  "Lowest share first": (a, b) => (a.female_share ?? 2) - (b.female_share ?? 2),
};
const data = JSON.parse(document.getElementById("data").textContent);
const records = data.rows.map((row) => Object.fromEntries(data.columns.map((c, i) => [c, row[i]])));

function segmentsOf(strip) {
  let end = 0;
  return [...strip.matchAll(/([a-e])(\d+)/g)].map(([, letter, count]) => (
    { start: end, end: (end += Number(count)), label: data.labels["abcde".indexOf(letter)] }));
}

function row(r) {
  const size = r.by === "file" ? clock(r.duration)
    : `${r.recordings} recording(s)` + (r.failed ? `, and ${r.failed} that failed` : "");
  const figures = r.female_share === null ? [r.recordings ? "no speech" : "nothing analysed"] : [
    element("strong", "", percent(r.female_share)),
    ` (${percent(r.female_share_low)} to ${percent(r.female_share_high)})`,
    element("span", "note", `women ${clock(r.female_seconds)}, men ${clock(r.male_seconds)}`),
  ];
  return element("div", "row",
    element("div", "", r.group, element("span", "note", size)),
    shareBar(r.female_share, r.female_share_low, r.female_share_high),
    element("div", "", ...figures),
    ...(r.strip ? [timelineCanvas(segmentsOf(r.strip))] : []));
}

function section(by, all) {
  const title = Object.hasOwn(TITLES, by) ? TITLES[by] : `By ${by}`;
  const list = element("div");
  const more = element("button");
  const search = Object.assign(element("input"), { type: "search", placeholder: "Find" });
  const order = element("select", "", ...Object.keys(ORDERS).map((name) => new Option(name)));
  search.ariaLabel = `${title}: find`;
  order.ariaLabel = `${title}: order`;
  let waiting;
  more.onclick = () => {
    list.append(...waiting.splice(0, PAGE).map(row));
    more.hidden = !waiting.length;
    more.textContent = `Show more (${waiting.length} left)`;
  };
  search.oninput = order.onchange = () => {
    const wanted = search.value.toLowerCase();
    waiting = all.filter((r) => r.group.toLowerCase().includes(wanted)).sort(ORDERS[order.value]);
    list.replaceChildren();
    more.click();
  };
  search.oninput();
  const legend = by === "file" ? [document.getElementById("legend").content.cloneNode(true)] : [];
  const controls = all.length > 24 ? [element("div", "controls", search, order)] : [];
  return element("section", "", element("h2", "", title), ...legend, ...controls, list, more);
}

const groups = new Map();
records.forEach((record, index) => {
  if (record.error || record.by === "overall") return;
  if (!groups.has(record.by)) groups.set(record.by, []);
  groups.get(record.by).push({ ...record, strip: data.strips[index] });
});
document.getElementById("sections").append(...[...groups].map((group) => section(...group)));
const overall = records.find((record) => record.by === "overall");
const bar = shareBar(overall.female_share, overall.female_share_low, overall.female_share_high);
document.getElementById("overall").append(bar);
bar.classList.add("large");
document.getElementById("csv").onclick = () => download("speaking-time.csv", data.csv);
document.getElementById("json").onclick = () => download("speaking-time.json", JSON.stringify(records));
