// Shows what page.py worked out. It knows no rules, and writes all words as text nodes.
"use strict";

const byId = (id) => document.getElementById(id);
const data = JSON.parse(byId("data").textContent);
const [played, rescue] = data.lines.map((each) => each.steps);
const table = byId("table");
const IN_FLIGHT = 9000; // above every resting card, whose layer is its y
const MOST_CHOICES_MEASURED = 30; // the longest ones; laying out hundreds would delay the page

let line = played;
let step = 0;
let timer = null;
let measuredWidth = 0;

function add(parent, tag, className = "") {
  const element = parent.appendChild(document.createElement(tag));
  element.className = className;
  return element;
}

function setVariables(element, variables) {
  for (const [name, value] of Object.entries(variables)) element.style.setProperty(`--${name}`, value);
}

function setWords(element, words) {
  element.replaceChildren();
  words.split(/([♣♦♥♠])/).forEach((piece, index) => {
    if (index % 2 === 0) return element.append(piece);
    // U+FE0E keeps phones from drawing a suit as an emoji.
    add(element, "span", "♦♥".includes(piece) ? "red" : "black").textContent = `${piece}\ufe0e`;
  });
}

function setRemark(element, [words, tone]) {
  setWords(element, words);
  element.dataset.tone = tone;
}

// Makes the box around `element` as tall as the tallest of `contents`, so that nothing below it ever moves.
function keepRoom(element, contents, fill, most = Infinity) {
  const box = element.parentElement;
  const longest = [...new Set(contents.map((each) => JSON.stringify(each)))].sort((a, b) => b.length - a.length);
  const trials = longest.slice(0, most).map((text) => {
    const trial = add(box, "div", element.className);
    fill(trial, JSON.parse(text));
    return trial;
  });
  box.style.minHeight = "";
  box.style.minHeight = `${box.getBoundingClientRect().height}px`;
  for (const trial of trials) trial.remove();
}

function place(element, x, y, width = data.card.width) {
  setVariables(element, { x: x - data.table.left, y: y - data.table.top, width });
}

function setSprite(element, index) {
  const { columns, rows } = data.sheet;
  const sprite = element.firstChild ?? add(element, "div", "sprite");
  const [across, down] = [(index % columns) / (columns - 1), Math.floor(index / columns) / (rows - 1)];
  sprite.style.backgroundPosition = `${100 * across}% ${100 * down}%`;
}

function layTable() {
  setVariables(table, {
    "table-width": data.table.width,
    "table-height": data.table.bottom - data.table.top,
    "card-width": data.card.width,
    "card-height": data.card.height,
    margin: data.sheet.margin,
    "sheet-size": `${100 * data.sheet.columns}% ${100 * data.sheet.rows}%`,
  });
  for (const [sprite, x, y] of data.slots) {
    const slot = add(table, "div", "placed");
    setSprite(slot, sprite);
    place(slot, x, y);
  }
  for (const [label, x, y] of data.labels) {
    const number = add(table, "div", "placed number");
    number.textContent = label;
    place(number, x, y);
  }
  add(table, "div", "placed").id = "ghost";
  return data.names.map((name) => Object.assign(add(table, "div", "placed card"), { title: name }));
}

const cards = layTable();

function showCards(slides) {
  const now = line[step];
  const spots = new Map();
  for (const each of line.slice(0, step + 1)) for (const [card, ...spot] of each.changed) spots.set(card, spot);
  // A step back undoes the next step's move, so that is the card in the air.
  const flying = slides < 0 ? line[step + 1].moved : now.moved;
  table.classList.toggle("sliding", slides !== 0);
  for (const [card, [x, y, face]] of spots) {
    const element = cards[card];
    place(element, x, y, data.faceWidths[face]);
    setSprite(element, face * cards.length + card);
    element.classList.toggle("buried", String(spots.get(card + 2)) === String(spots.get(card)));
    element.style.zIndex = slides && flying.includes(card) ? IN_FLIGHT : y;
    if (now.moved.includes(card)) element.dataset.tone = now.moveTone;
    else delete element.dataset.tone;
  }
  byId("ghost").hidden = !now.left;
  byId("ghost").dataset.tone = now.moveTone;
  if (now.left) place(byId("ghost"), ...now.left);
}

function fillChoice(panel, { title, note, odds, madeAt }) {
  panel.replaceChildren();
  add(panel, "h2").textContent = title;
  const list = add(panel, "ul");
  for (const [words, share, taken, penalty] of odds) {
    const item = add(list, "li", taken ? "taken" : "");
    setVariables(item, { share: `${100 * share}%` });
    const move = add(item, "span");
    setWords(move, words);
    const marks = [taken && "✓ taken", penalty && `penalty ${penalty}`].filter(Boolean);
    if (marks.length) move.append(" ", Object.assign(document.createElement("em"), { textContent: marks.join(", ") }));
    add(item, "b").textContent = share < 0.005 ? "<1%" : `${Math.round(100 * share)}%`;
  }
  const penalised = odds.some(([, , , penalty]) => penalty);
  const aboutPenalty = "A penalty comes off the move's logit afterwards, as for a position already visited.";
  const remark = add(panel, "p", "faint");
  setWords(remark, `${note} ${penalised ? aboutPenalty : ""} `);
  if (madeAt === null) return;
  const link = add(remark, "button");
  link.textContent = "Show the board it chose on";
  link.onclick = () => goTo(madeAt);
}

function fillHeading(heading, { title, summary }) {
  (heading.querySelector("h1") ?? add(heading, "h1")).textContent = title;
  (heading.querySelector("p") ?? add(heading, "p")).textContent = summary;
}

function holdStill() {
  measuredWidth = byId("deck").clientWidth;
  keepRoom(byId("heading"), data.lines.map(({ title, summary }) => ({ title, summary })), fillHeading);
  keepRoom(byId("odds"), line.map((each) => each.choice).filter(Boolean), fillChoice, MOST_CHOICES_MEASURED);
  const remarks = played.concat(rescue ?? []).map((each) => [each.caption, each.status]);
  keepRoom(byId("remarks"), remarks, (box, [caption, status]) => {
    setRemark(add(box, "span"), caption);
    setRemark(add(box, "strong"), status);
  });
}

function markCurrentMove() {
  const list = byId("moves");
  const item = list.children[step];
  list.querySelector("[aria-current]")?.removeAttribute("aria-current");
  item.setAttribute("aria-current", "step");
  // Not scrollIntoView, which would also scroll the page, or the notebook around it.
  const spare = Math.min(2 * item.offsetHeight, (list.clientHeight - item.offsetHeight) / 2);
  const [least, most] = [item.offsetTop + item.offsetHeight + spare - list.clientHeight, item.offsetTop - spare];
  list.scrollTop = Math.min(Math.max(list.scrollTop, least), most);
}

function show(wanted) {
  const next = Math.min(Math.max(wanted, 0), line.length - 1);
  const slides = Math.abs(next - step) === 1 ? next - step : 0;
  step = next;
  const now = line[step];
  showCards(slides);
  if (now.choice) fillChoice(byId("odds"), now.choice);
  markCurrentMove();
  setRemark(byId("caption"), now.caption);
  setRemark(byId("verdict"), now.status);
  setRemark(byId("plaque"), now.ending ?? ["", "plain"]);
  byId("plaque").hidden = !now.ending;
  setVariables(table, { "plaque-y": now.plaqueY - data.table.top });
  byId("progress").textContent = now.progress;
  byId("scrubber").value = step;
}

function showLine(chosen, at) {
  line = chosen;
  const last = Math.max(1, line.length - 1);
  const lostAt = line === played ? data.losingMove : null;
  byId("moves").replaceChildren();
  line.forEach((each, index) => {
    const item = add(byId("moves"), "li", index === lostAt ? "losing" : "");
    item.classList.toggle("illegal", each.illegal);
    item.classList.toggle("shared", line === rescue && index <= data.fork);
    item.value = index;
    item.dataset.tone = each.chanceTone;
    item.onclick = () => goTo(index);
    setWords(add(item, "span"), each.caption[0]);
  });
  const stops = line.map((each, index) => `var(--${each.chanceTone}) 0 ${(100 * (index + 0.5)) / last}%`);
  byId("track").style.background = `linear-gradient(90deg, ${stops})`;
  byId("losing-mark").hidden = !lostAt;
  byId("losing-mark").style.left = `${(100 * lostAt) / last}%`;
  byId("scrubber").max = line.length - 1;
  byId("choices").hidden = !line[0].choice;
  const heading = data.lines[line === played ? 0 : 1];
  fillHeading(byId("heading"), heading);
  document.title = heading.title;
  document.body.classList.toggle("rescue", line === rescue);
  byId("moves-title").textContent = line === played ? "The moves" : "The solver's line";
  byId("switch").textContent = line === played ? `Show the solver's win from move ${data.fork + 1}` : "Back to the game as played";
  byId("losing").textContent = line === played ? `Go to move ${lostAt}, which lost the game` : "Back to the move that lost";
  holdStill();
  step = at;
  goTo(at);
}

function pause() {
  clearTimeout(timer);
  timer = null;
  byId("play").textContent = "Play";
}

function goTo(wanted) {
  pause();
  show(wanted);
}

function playOn() {
  show(step + 1);
  if (step === line.length - 1) return pause();
  byId("play").textContent = "Pause";
  timer = setTimeout(playOn, 1000 * (1 / byId("speed").value + line[step].linger));
}

function toggle() {
  if (timer !== null) return pause();
  if (step === line.length - 1) show(0);
  playOn();
}

function changeSpeed(by) {
  const menu = byId("speed");
  menu.selectedIndex = Math.min(Math.max(menu.selectedIndex + by, 0), menu.length - 1);
  setVariables(table, { slide: `${data.speeds[menu.selectedIndex][1]}s` });
}

const commands = {
  start: () => goTo(0),
  back: () => goTo(step - 1),
  play: toggle,
  forward: () => goTo(step + 1),
  end: () => goTo(line.length - 1),
  losing: () => data.losingMove && showLine(played, data.losingMove),
  switch: () => rescue && showLine(line === played ? rescue : played, data.fork),
};
const keys = {
  Home: commands.start,
  ArrowLeft: commands.back,
  " ": commands.play,
  ArrowRight: commands.forward,
  End: commands.end,
  l: commands.losing,
  s: commands.switch,
  "+": () => changeSpeed(1),
  "=": () => changeSpeed(1),
  "-": () => changeSpeed(-1),
};

for (const [id, command] of Object.entries(commands)) {
  byId(id).onclick = (event) => {
    command();
    if (event.detail) event.currentTarget.blur(); // after a click, Space should play and not click again
  };
}
document.onkeydown = (event) => {
  const command = keys[event.key] ?? keys[event.key.toLowerCase()];
  const pressesControl = event.key === " " && event.target.matches("button");
  if (!command || pressesControl || event.altKey || event.ctrlKey || event.metaKey) return;
  event.preventDefault();
  command();
};
byId("scrubber").oninput = (event) => goTo(Number(event.target.value));
byId("speed").onchange = () => changeSpeed(0);
for (const [speed] of data.speeds) byId("speed").add(new Option(`${speed}/s`, speed, false, speed === data.speed));
byId("losing").hidden = byId("losing-key").hidden = !data.losingMove;
byId("switch").hidden = byId("switch-key").hidden = !rescue;
// A phone also resizes the page, in height alone, whenever it scrolls.
window.onresize = () => byId("deck").clientWidth === measuredWidth || holdStill();
changeSpeed(0);
showLine(played, 0);
