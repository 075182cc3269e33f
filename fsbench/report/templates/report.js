// The report's controls: the leaderboard's filters, the curves and the picked features.

const byId = (id) => document.getElementById(id);
const chosen = (id) => (byId(id).value === "" ? null : Number(byId(id).value));

function onChange(section, listener) {
  byId(section).querySelector(".controls").addEventListener("change", listener);
}

function decimal(value, digits, signDisplay = "negative") {
  const style = { minimumFractionDigits: digits, maximumFractionDigits: digits, roundingMode: "halfEven" };
  return value.toLocaleString("en-US", { ...style, signDisplay, useGrouping: false });
}

function percent(share) {
  if (share >= 0.995 && share < 1) return ">99%";
  return share > 0 && share <= 0.005 ? "<1%" : `${decimal(100 * share, 0)}%`;
}

// By header: the number that a filtered row sorts by, and its text.
const FILTERED = new Map([
  ["#", [(standing) => standing.place, String]],
  ["score", [(standing) => standing.score, (value) => decimal(value, 3)]],
  ["vs random", [(standing) => standing.gain, (value) => decimal(value, 3, "exceptZero")]],
  ["mean rank", [(standing) => standing.meanRank, (value) => decimal(value, 2)]],
  ["W/T/L", [(standing) => standing.record && standing.record[0] - standing.record[2], (_, standing) => standing.record.join("/")]],
  ["coverage", [(standing) => standing.coverage, percent]],
]);

function showFiltered(table, found) {
  const rows = [...table.tBodies[0].rows];
  for (const header of table.tHead.rows[0].cells) {
    const [valueOf, show] = FILTERED.get(header.textContent) ?? [];
    // Ratings, stability and times belong to the whole run.
    header.hidden = !valueOf && !header.classList.contains("left");
    for (const row of rows) {
      const [td, standing] = [row.cells[header.cellIndex], found.get(row.dataset.subject)];
      td.hidden = header.hidden;
      if (!valueOf) continue;
      const value = valueOf(standing);
      td.textContent = Number.isFinite(value) ? show(value, standing) : header.cellIndex ? "-" : "";
      if (Number.isFinite(value)) td.dataset.value = value;
      else delete td.dataset.value;
    }
  }
  const place = (row) => found.get(row.dataset.subject).place ?? rows.length;
  table.tBodies[0].append(...rows.sort((a, b) => place(a) - place(b)));
}

function setUpLeaderboard() {
  const leaderboards = [["sizes", "table-leaderboard"], ["auto", "table-auto"]]
    .filter(([, id]) => byId(id))
    .map(([track, id]) => {
      const [table, heading] = ["table", "h3"].map((tag) => byId(id).querySelector(tag));
      return { track, table, heading, title: heading.textContent, whole: table.tBodies[0].cloneNode(true) };
    });
  onChange("leaderboard", () => {
    const [dataset, model, size, layer] = ["dataset", "model", "size", "metric"].map((name) => chosen(`leaderboard-${name}`));
    const hiding = byId("hide-self-reported")?.checked ?? false;
    const notes = new Set();
    for (const { track, table, heading, title, whole } of leaderboards) {
      const filter = { layer, model, size: track === "auto" ? "auto" : (data.sizes[size] ?? null) };
      table.tBodies[0].replaceWith(whole.cloneNode(true));
      for (const header of table.tHead.rows[0].cells) header.hidden = false;
      heading.textContent = title;
      if (layer || dataset !== null || model !== null || Number.isFinite(filter.size)) {
        const datasets = dataset === null ? data.datasets : [data.datasets[dataset]];
        const { found, units } = standings(track, datasets, filter);
        showFiltered(table, found);
        heading.textContent = [
          `Selectors: mean ${data.metrics[layer].label}`,
          dataset === null ? `on ${units} dataset${units === 1 ? "" : "s"}` : `on ${datasets[0].name}`,
          model === null ? "" : `with ${data.models[model]}`,
          filter.size === null ? "" : `at size ${filter.size}`,
        ].filter(Boolean).join(" ");
        notes.add(units ? "A filtered view describes; only the whole leaderboard is tested." : "The run has no score for this choice.");
      }
      for (const row of table.tBodies[0].rows) row.hidden = hiding && data.selfReported.includes(row.dataset.subject);
      sortRows(table);
    }
    if (hiding) notes.add("Ranks, ratings and charts still count the hidden rows.");
    byId("leaderboard-note").textContent = [...notes].join(" ");
  });
}

function curvePoints(name, place, datasets, sizes, filter) {
  const panel = String(place).padStart(5, "0") + name;
  const { entrants } = data.tracks.sizes;
  const points = sizes.flatMap((size, slot) =>
    columnMeans(unitMeans(datasets, entrants, { ...filter, size })).flatMap((score, index) => {
      const subject = entrants[index];
      const series = data.series[data.selectors.indexOf(subject)];
      const reference = subject === "all_features";
      return reference && slot ? [] : [{ panel, subject, series, score, size: reference ? null : size }];
    }),
  );
  return points.filter((point) => !Number.isNaN(point.score));
}

function setUpCurves() {
  // Only sizes that every dataset has can be averaged over them all.
  const shared = data.sizes.filter((size) => data.datasets.every((dataset) => dataset.sizes.includes(size)));
  const selectors = data.tracks.sizes.entrants;
  if (data.datasets.length > 1 && shared.length > 1) {
    const preferred = data.datasets.length > (innerWidth < 700 ? 4 : 9);
    byId("curve-dataset").add(new Option("Mean of all", "mean", preferred, preferred), 1);
  }
  adapters.set("score_by_size", (spec, room) => {
    const filter = { layer: chosen("curve-metric"), model: chosen("curve-model") };
    const choice = byId("curve-dataset").value;
    const each = (choice === "" ? data.datasets : [data.datasets[choice]]).filter(Boolean);
    const panels = choice === "mean" ? [[`Mean of ${data.datasets.length} datasets`, data.datasets, shared]] : each.map((one) => [one.name, [one], one.sizes]);
    const values = panels.flatMap(([panel, datasets, sizes], place) => curvePoints(panel, place, datasets, sizes, filter));
    if (!values.length) return null;
    spec.data = { values };
    spec.columns = Math.max(1, Math.min(panels.length === 4 ? 2 : panels.length, Math.floor(room / 330)));
    spec.spec.width = Math.min(room / spec.columns - 75, 760);
    spec.spec.height = Math.min(0.65 * spec.spec.width + 30, panels.length > 1 ? 260 : 400);
    for (const { encoding } of spec.spec.layer) {
      encoding.y.title = data.metrics[filter.layer].label;
      for (const legend of [encoding.color?.legend, encoding.shape?.legend].filter(Boolean)) {
        Object.assign(legend, { columns: Math.max(2, Math.floor(room / 190)), labelLimit: Math.min(160, room / 2 - 60) });
      }
    }
    return spec;
  });
  onChange("sizes", ({ target }) => {
    if (target.id === "curve-highlight") pin(selectors[chosen(target.id)] ?? "");
    else drawChart("score_by_size");
  });
  onPinned.push((subject) => {
    byId("curve-highlight").value = selectors.slice(0, -1).includes(subject) ? selectors.indexOf(subject) : "";
  });
}

function showPicks() {
  const dataset = data.datasets[chosen("picks-dataset")];
  const rows = dataset.picks[chosen("picks-size")]?.rows ?? [];
  byId("picks-key").hidden = !dataset.features.some(([, kind]) => kind);
  byId("picks").replaceChildren(
    ...rows.flatMap(([selector, remark, features, shares, more]) => {
      const [term, list] = [element("dt", data.selectors[selector] ?? "All selectors"), element("dd")];
      term.append(element("small", remark));
      features.forEach((feature, index) => {
        const [name, kind] = dataset.features[feature];
        const chip = element("span", { relevant: "✓ ", probe: "✗ ", "": "" }[kind] + name, `chip ${kind}`);
        chip.dataset.feature = feature;
        chip.style.setProperty("--share", `${shares[index]}%`);
        chip.append(element("small", `${shares[index]}%`));
        list.append(chip);
      });
      if (more || !features.length) list.append(element("span", more ? `and ${more} more` : "kept nothing", "note"));
      return [term, list];
    }),
  );
}

function setUpPicks() {
  const listSizes = () => {
    const before = byId("picks-size").selectedOptions[0]?.text ?? "5";
    const sizes = data.datasets[chosen("picks-dataset")].picks.map(({ size }) => size);
    const kept = sizes.includes(before) ? sizes.indexOf(before) : Math.floor(sizes.length / 2);
    byId("picks-size").replaceChildren(...sizes.map((size, index) => new Option(size, index, false, index === kept)));
  };
  byId("picks-dataset").addEventListener("change", listSizes);
  onChange("features", showPicks);
  byId("picks").addEventListener("pointerover", ({ target }) => {
    const feature = target.closest(".chip")?.dataset.feature;
    for (const chip of byId("picks").querySelectorAll(".chip")) chip.classList.toggle("lit", chip.dataset.feature === feature);
  });
  listSizes();
  showPicks();
}

if (byId("leaderboard")) setUpLeaderboard();
if (byId("sizes")) setUpCurves();
if (byId("features")) setUpPicks();
