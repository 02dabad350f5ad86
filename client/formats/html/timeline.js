
// The timeline. timeline.cpp describes its data. All of it is drawn on one canvas, which stays in view while the rows
// scroll.

const Form = {exact: 0, unfinished: 1, rounded: 2, merged: 3};
const laneHeights = {schedule: 6, zones: 17, samples: 15, frames: 19, chart: 40};
const compactLaneHeight = 3;
const rulerHeight = 24;
const rowPadding = 4;

function formatTime(time, step) {
  const [length, unit] = [[1e9, "s"], [1e6, "ms"], [1e3, "µs"]].find(([each]) => Math.abs(time) >= each) ?? [1, "ns"];
  const digits = step ? Math.ceil(Math.log10(length / step) - 1e-9) : 3 - Math.floor(Math.log10(Math.abs(time) / length));
  return `${(time / length).toFixed(length === 1 ? 0 : Math.min(Math.max(digits, 0), 9))} ${unit}`;
}

function formatValue(value, unit) {
  if (unit === "ns") return formatTime(value);
  const power = unit === "bytes" ? Math.min(Math.floor(Math.log2(Math.max(Math.abs(value), 1)) / 10), 4) : 0;
  const shown = unit === "bytes" ? ["B", "KiB", "MiB", "GiB", "TiB"][power] : unit;
  return `${Number((value / 1024 ** power).toPrecision(4))} ${shown}`.trim();
}

function numbersOf(digits) {
  const alphabet = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
  const values = new Map([...alphabet].map((digit, value) => [digit, value]));
  const numbers = [];
  let number = 0;
  let scale = 1;
  for (const digit of digits) {
    const value = values.get(digit);
    number += value % 32 * scale;
    scale *= 32;
    if (value >= 32) continue;
    numbers.push(number);
    number = 0;
    scale = 1;
  }
  return numbers;
}

function readLane(source) {
  const {style, from, slow, unit} = source.dataset;
  const lane = {style, unit, slow: Number(slow)};
  if (style === "chart") {
    lane.values = source.textContent.trim().split(" ").map(Number);
    const known = lane.values.filter(Number.isFinite);
    return Object.assign(lane, {least: Math.min(0, ...known), greatest: Math.max(0, ...known)});
  }
  const numbers = numbersOf(source.textContent.trim());
  const stride = style === "frames" ? 4 : 3;
  Object.assign(lane, {begins: [], ends: [], codes: [], numbers: []});
  for (let index = 0, time = Number(from), number = 0; index < numbers.length; index += stride) {
    lane.begins.push(time += numbers[index]);
    lane.ends.push(time += numbers[index + 1]);
    lane.codes.push(numbers[index + 2]);
    if (style === "frames") lane.numbers.push(number += numbers[index + 3]);
  }
  return lane;
}

function readTimeline(content) {
  const hueOf = text => [...text].reduce((hash, letter) => (hash * 31 + letter.codePointAt(0)) % 360, 7);
  const names = [...content.querySelectorAll("li")].map(item => ({
    text: item.textContent, color: item.dataset.color ?? `hsl(${hueOf(item.textContent)} 45% 68%)`}));
  const rows = [...content.querySelectorAll("div")].map(source => {
    const lanes = [...source.children].map(readLane);
    const isCompact = lanes.filter(lane => lane.style === "samples").length > 8;
    return {key: source.dataset.key, title: source.dataset.title, lanes, isCompact};
  });
  return {names, rows};
}

/// The first box that ends at `time` or later.
function boxAt(lane, time) {
  let first = 0;
  for (let last = lane.ends.length; first < last;) {
    const middle = (first + last) >> 1;
    if (lane.ends[middle] < time) first = middle + 1;
    else last = middle;
  }
  return first;
}

class Timeline {
  constructor(container) {
    Object.assign(this, readTimeline(container.querySelector("template").content));
    this.whole = [Number(container.dataset.from), Number(container.dataset.to)];
    [this.from, this.to] = this.whole;
    this.container = container;
    this.tracks = element("div", container, {className: "tracks"});
    this.content = element("div", this.tracks);
    this.canvas = element("canvas", this.content, {tabIndex: 0, ariaLabel: "The timeline"});
    this.tip = element("div", container, {className: "tip", hidden: true});
    element("p", container, {className: "scope", textContent:
      "Drag to pan, and zoom with Ctrl+wheel. Point at a zone for its times, and double-click to zoom to it. " +
      "Click a thread's name to fold or unfold it."});
    this.addTools();
    this.listen();
    this.layOut();
  }

  layOut() {
    let top = 0;
    for (const row of this.rows) {
      row.top = top;
      top += rowPadding;
      for (const lane of row.lanes) {
        lane.top = top;
        lane.height = row.isCompact && ["zones", "samples"].includes(lane.style) ? compactLaneHeight : laneHeights[lane.style];
        top += lane.height;
      }
      row.bottom = top = Math.max(top + rowPadding, row.top + 24);
    }
    this.content.style.height = `${rulerHeight + top}px`;
    this.draw();
  }

  get namesWidth() { return Math.min(190, Math.round(this.canvas.clientWidth / 4)); }
  get scale() { return (this.to - this.from) / Math.max(this.canvas.clientWidth - this.namesWidth, 1); }
  timeAt(x) { return this.from + (x - this.namesWidth) * this.scale; }

  show(from, to) {
    const span = Math.min(Math.max(to - from, 20), this.whole[1] - this.whole[0]);
    this.from = Math.max(Math.min((from + to - span) / 2, this.whole[1] - span), this.whole[0]);
    this.to = this.from + span;
    this.tip.hidden = true;
    this.draw();
  }

  zoom(factor, time = (this.from + this.to) / 2) {
    this.show(time - (time - this.from) / factor, time + (this.to - time) / factor);
  }

  pan(pixels) { this.show(this.from + pixels * this.scale, this.to + pixels * this.scale); }

  /// Zooms to a range, marks it, and scrolls to the row with that key.
  reveal(from, to, key) {
    const row = this.rows.find(each => each.key === key);
    this.mark = {from, to, row};
    if (row) {
      row.isCompact = false;
      this.layOut();
      this.tracks.scrollTop = row.top - this.tracks.clientHeight / 3;
    }
    this.show(from - (to - from) / 4, to + (to - from) / 4);
  }

  addTools() {
    const tools = toolsOf(this.container);
    addSearch(tools, "Highlight by name", matches => {
      for (const name of this.names) name.isFaded = !matches(name.text);
      this.draw();
    });
    element("button", tools, {textContent: "Zoom in", title: "W", onclick: () => this.zoom(2)});
    element("button", tools, {textContent: "Zoom out", title: "S", onclick: () => this.zoom(0.5)});
    element("button", tools, {textContent: "Show all", title: "Home", onclick: () => this.show(...this.whole)});
  }

  listen() {
    const canvas = this.canvas;
    const pointOf = event => {
      const {left, top} = canvas.getBoundingClientRect();
      return [event.clientX - left, event.clientY - top];
    };
    let grip = null;
    let hasDragged = false;
    canvas.onpointerdown = event => {
      grip = event;
      hasDragged = false;
      if (event.isTrusted) canvas.setPointerCapture(event.pointerId);
    };
    canvas.onpointerup = canvas.onpointercancel = () => { grip = null; };
    canvas.onpointerleave = () => { this.tip.hidden = true; };
    canvas.onpointermove = event => {
      if (!grip) return this.showTip(this.pick(...pointOf(event)), event);
      hasDragged ||= pointOf(event)[0] >= this.namesWidth;
      this.tracks.scrollTop += grip.clientY - event.clientY;
      this.pan(grip.clientX - event.clientX);
      grip = event;
    };
    canvas.onclick = event => {
      const [x, y] = pointOf(event);
      const row = x < this.namesWidth && !hasDragged ? this.pick(x, y)?.row : null;
      if (!row) return;
      row.isCompact = !row.isCompact;
      this.layOut();
    };
    canvas.ondblclick = event => {
      const found = this.pick(...pointOf(event));
      if (found?.lane.ends) this.reveal(found.lane.begins[found.index], found.lane.ends[found.index]);
    };
    canvas.addEventListener("wheel", event => {
      const pixels = event.deltaMode === WheelEvent.DOM_DELTA_PIXEL ? 1 : 30;
      const sideways = event.shiftKey ? event.deltaX || event.deltaY : event.deltaX;
      if (event.ctrlKey || event.metaKey) this.zoom(2 ** (-event.deltaY * pixels / 200), this.timeAt(pointOf(event)[0]));
      else if (event.shiftKey || Math.abs(event.deltaX) > Math.abs(event.deltaY)) this.pan(sideways * pixels);
      else return;
      event.preventDefault();
    }, {passive: false});
    canvas.onkeydown = event => {
      const action = {
        w: () => this.zoom(1.5), s: () => this.zoom(1 / 1.5), a: () => this.pan(-100), d: () => this.pan(100),
        ArrowLeft: () => this.pan(-100), ArrowRight: () => this.pan(100), Home: () => this.show(...this.whole)}[event.key];
      if (!action || event.ctrlKey || event.metaKey || event.altKey) return;
      action();
      event.preventDefault();
    };
    this.tracks.onscroll = () => this.draw();
    addEventListener("resize", () => this.draw());
    matchMedia("(prefers-color-scheme: dark)").onchange = () => this.draw();
    for (const link of document.querySelectorAll("a[data-from]")) {
      const {from, to, row} = link.dataset;
      link.onclick = () => this.reveal(Number(from), Number(to), row);
    }
  }

  /// What is at a point of the canvas: a row, and perhaps a lane with the index of a box or a column.
  pick(x, y) {
    const top = y - rulerHeight + this.tracks.scrollTop;
    const row = y >= rulerHeight ? this.rows.find(each => top < each.bottom) : null;
    if (row && x < this.namesWidth) return {row, lane: {}};
    const lane = row?.lanes.find(each => top >= each.top && top < each.top + each.height);
    if (!lane) return null;
    const time = this.timeAt(x);
    if (lane.values) {
      const index = Math.floor((time - this.whole[0]) / (this.whole[1] - this.whole[0]) * lane.values.length / 2);
      return Number.isFinite(lane.values[2 * index]) ? {row, lane, index, time} : null;
    }
    // A box under the pointer, or else one within two pixels.
    for (const reach of [0, 2 * this.scale]) {
      const index = boxAt(lane, time - reach);
      if (lane.begins[index] <= time + reach) return {row, lane, index};
    }
    return null;
  }

  labelOf(lane, index) {
    const isMerged = lane.codes[index] % 4 === Form.merged;
    if (lane.style !== "frames") return this.names[lane.codes[index] >> 2].text;
    const number = lane.numbers[index].toLocaleString("en");
    return isMerged ? `Frames from #${number}` : `#${number} · ${formatTime(lane.ends[index] - lane.begins[index])}`;
  }

  /// A heading and further lines.
  describe({row, lane, index, time}) {
    if (index === undefined) return [row.title];
    if (lane.values) {
      const [least, greatest] = lane.values.slice(2 * index, 2 * index + 2).map(value => formatValue(value, lane.unit));
      return [row.title, least === greatest ? least : `${least} to ${greatest}`, `around ${formatTime(time)}`];
    }
    const length = formatTime(lane.ends[index] - lane.begins[index]);
    const form = lane.codes[index] % 4;
    return [(form === Form.merged && lane.style !== "frames" ? "Merged, mostly " : "") + this.labelOf(lane, index),
      [length, `at least ${length}, unfinished`, `about ${length}`, `over ${length}`][form] + (lane.style === "samples" ? ", sampled" : ""),
      `from ${formatTime(lane.begins[index], Math.max(this.scale, 1))}`, row.title];
  }

  showTip(found, event) {
    this.tip.hidden = !found;
    if (!found) return;
    const [heading, ...lines] = this.describe(found);
    this.tip.replaceChildren();
    element("strong", this.tip, {textContent: heading});
    this.tip.append(lines.join("\n"));
    const {clientWidth, clientHeight} = document.documentElement;
    this.tip.style.left = "0";
    this.tip.style.top = `${Math.min(event.clientY + 16, clientHeight - this.tip.offsetHeight - 4)}px`;
    this.tip.style.left = `${Math.min(event.clientX + 12, clientWidth - this.tip.offsetWidth - 4)}px`;
  }

  draw() {
    const height = this.tracks.clientHeight;
    this.canvas.style.height = `${height}px`;
    const width = this.canvas.clientWidth;
    Object.assign(this.canvas, {width: width * devicePixelRatio, height: height * devicePixelRatio});
    Object.assign(this.container.dataset, {shownFrom: Math.round(this.from), shownTo: Math.round(this.to)});
    const pen = this.canvas.getContext("2d");
    pen.scale(devicePixelRatio, devicePixelRatio);
    const style = getComputedStyle(this.container);
    Object.assign(pen, {font: `12px ${style.fontFamily}`, textBaseline: "middle"});
    const {from, scale, namesWidth} = this;
    const painter = {
      pen, width, left: namesWidth, scale,
      xOf: time => namesWidth + (time - from) / scale,
      theme: name => style.getPropertyValue(name),
      fill(color, ...box) {
        pen.fillStyle = color;
        pen.fillRect(...box);
      },
      text(color, words, x, y, room) {
        pen.fillStyle = color;
        const needed = pen.measureText(words).width;
        const kept = Math.floor(words.length * room / needed) - 2;
        if (needed <= room || kept > 1) pen.fillText(needed <= room ? words : `${words.slice(0, kept)}…`, x, y, room);
      },
    };

    const shift = rulerHeight - this.tracks.scrollTop;
    this.drawMark(painter, height);
    for (const row of this.rows.filter(each => each.bottom + shift > 0 && each.top + shift < height)) {
      for (const lane of row.lanes) (lane.values ? this.drawChart : this.drawBoxes).call(this, painter, lane, lane.top + shift);
      const isMarked = row === this.mark?.row;
      painter.fill(painter.theme(isMarked ? "--raised" : "--panel"), 0, row.top + shift, namesWidth, row.bottom - row.top);
      painter.text(painter.theme(isMarked ? "--accent" : "--text"), row.title, 8, row.top + shift + 13, namesWidth - 14);
      for (const {greatest, unit} of row.lanes.filter(lane => lane.values))
        painter.text(painter.theme("--muted"), `up to ${formatValue(greatest, unit)}`, 8, row.top + shift + 30, namesWidth - 14);
      painter.fill(painter.theme("--grid"), 0, row.bottom + shift - 1, width, 1);
    }
    this.drawRuler(painter);
    painter.fill(painter.theme("--line"), namesWidth - 1, 0, 1, height);
  }

  drawMark({pen, left, width, xOf, fill, theme}, height) {
    if (!this.mark || this.mark.to - this.mark.from > (this.whole[1] - this.whole[0]) / 2) return;
    const [first, last] = [this.mark.from, this.mark.to].map(time => Math.min(Math.max(xOf(time), left - 2), width));
    pen.globalAlpha = 0.12;
    fill(theme("--accent"), first, 0, Math.max(last - first, 2), height);
    pen.globalAlpha = 1;
  }

  drawRuler({left, width, scale, xOf, fill, text, theme}) {
    fill(theme("--page"), 0, 0, width, rulerHeight);
    fill(theme("--line"), 0, rulerHeight - 1, width, 1);
    text(theme("--muted"), `${formatTime(this.to - this.from)} in view`, 8, rulerHeight / 2, left - 14);
    const least = Math.max(130 * scale, 1);
    const step = [1, 2, 5, 10].map(factor => factor * 10 ** Math.floor(Math.log10(least))).find(each => each >= least);
    for (let index = Math.ceil(this.from / step), count = 0; index * step < this.to && count < 100; ++index, ++count) {
      fill(theme("--muted"), Math.floor(xOf(index * step)), rulerHeight - 7, 1, 6);
      text(theme("--muted"), index === 0 ? "0" : formatTime(index * step, step), xOf(index * step) + 4, rulerHeight / 2 - 1, 125);
    }
  }

  drawBoxes({pen, left, width, scale, xOf, fill, text, theme}, lane, top) {
    const [slowColor, frameColor, frameText] = ["--danger", "--raised", "--text"].map(theme);
    const isFrame = lane.style === "frames";
    const isBand = lane.style === "schedule";
    const hasRoom = !isBand && lane.height > compactLaneHeight;
    const lengthOf = index => lane.ends[index] - lane.begins[index];
    const drawBox = (index, first, last, strength) => {
      const name = this.names[lane.codes[index] >> 2];
      const isMerged = lane.codes[index] % 4 === Form.merged;
      const isSlow = isFrame && !isMerged && lengthOf(index) > lane.slow;
      const isWide = last - first > 3 && !isBand;
      const inset = isBand && ["[blocked]", "[asleep]"].includes(name.text) ? 2 : isMerged && isWide && hasRoom ? 3 : 0;
      pen.globalAlpha = name.isFaded && !isFrame ? 0.15 : inset ? 0.55 : strength;
      fill(isSlow ? slowColor : isFrame ? frameColor : name.color, first, top + inset, last - first - isWide, lane.height - (hasRoom || isBand) - 2 * inset);
      if (last - first > 28 && hasRoom && !isMerged)
        text(isSlow ? "#fff" : isFrame ? frameText : "#14161a", this.labelOf(lane, index), first + 3, top + lane.height / 2, last - first - 6);
    };

    // Of the boxes that are narrower than a pixel, each column shows its longest, as strongly as they cover it.
    let column = null;
    const drawColumn = () => {
      if (column) drawBox(column.index, column.x, column.x + 1, Math.min((isBand ? 0 : 0.3) + column.busy / scale, 1));
      column = null;
    };
    for (let index = boxAt(lane, this.from); index < lane.ends.length && lane.begins[index] < this.to; ++index) {
      const x = Math.floor(Math.max(xOf(lane.begins[index]), left));
      if (x !== column?.x) drawColumn();
      if (lengthOf(index) >= scale) {
        drawColumn();
        drawBox(index, x, Math.max(Math.floor(Math.min(xOf(lane.ends[index]), width + 2)), x + 1), 1);
        continue;
      }
      column ??= {x, index, busy: 0};
      column.busy += lengthOf(index);
      if (lengthOf(index) > lengthOf(column.index)) column.index = index;
    }
    drawColumn();
    pen.globalAlpha = 1;
  }

  drawChart({pen, left, width, xOf, fill, theme}, lane, top) {
    const columns = lane.values.length / 2;
    const edgeOf = column => Math.round(Math.min(Math.max(xOf(this.whole[0] + (this.whole[1] - this.whole[0]) * column / columns), left), width));
    const yOf = value => top + (lane.height - 1) * (1 - (value - lane.least) / (lane.greatest - lane.least || 1));
    const color = theme("--accent");
    for (let column = 0; column < columns; ++column) {
      const [least, greatest] = lane.values.slice(2 * column, 2 * column + 2);
      const room = edgeOf(column + 1) - edgeOf(column);
      if (!Number.isFinite(least) || room === 0) continue;
      pen.globalAlpha = 0.2;
      fill(color, edgeOf(column), yOf(least), room, top + lane.height - yOf(least));
      pen.globalAlpha = 0.8;
      fill(color, edgeOf(column), yOf(greatest), room, yOf(least) - yOf(greatest) + 1);
    }
    pen.globalAlpha = 1;
  }
}

document.querySelectorAll(".timeline").forEach(container => new Timeline(container));
